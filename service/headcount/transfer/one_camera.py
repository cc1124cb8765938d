"""Reads one camera's settings from a file of its own, or from a file that lists cameras."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headcount.settings.config_file import read_config
from headcount.transfer.files import read_cameras
from headcount_models.errors import HeadcountError

_MAX_NAMED = 20


def read_camera(path: Path | None, camera: str | None) -> Mapping[str, Any]:
    """Give its settings as they are written. A list of several needs the `camera`'s id."""
    if not path:
        if camera:
            raise HeadcountError("--camera: names a camera of --config, so give that too")
        return {}
    if (
        path.suffix.lower() != ".csv"
        and not {"cameras", "areas"} & (own := read_config(path)).keys()
    ):
        if camera and own.get("id", camera) != camera:
            raise HeadcountError(f"{path}: has no camera {camera}")
        return own
    return _chosen(path, camera)


def _chosen(path: Path, camera: str | None) -> Mapping[str, Any]:
    rows = [row for row in read_cameras(path) if row.kind == "camera"]
    chosen = [row for row in rows if not row.values or camera in (None, row.values.get("id"))]
    for row in chosen:
        for field, cause in row.unreadable.items():
            raise HeadcountError(f"{path}, line {row.line}: " + f"{field}: {cause}".lstrip(": "))
    if len(chosen) == 1:
        return chosen[0].values
    ids = [str(row.values.get("id")) for row in rows]
    named = ", ".join(ids[:_MAX_NAMED]) + ", …" * (len(ids) > _MAX_NAMED)
    if not rows:
        raise HeadcountError(f"{path}: has no camera")
    if not camera:
        raise HeadcountError(f"{path}: has several cameras, so give --camera one of: {named}")
    if chosen:
        raise HeadcountError(f"{path}: has the camera {camera} twice")
    raise HeadcountError(f"{path}: has no camera {camera}, only {named}")
