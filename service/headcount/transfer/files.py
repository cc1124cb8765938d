"""Reads and writes a file of cameras, in the format that its suffix names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from headcount.settings.addresses import displayed
from headcount.settings.camera import CameraSettings
from headcount.transfer.csv_format import read_csv, write_csv
from headcount.transfer.rows import FIELDS, Row
from headcount.transfer.yaml_format import read_yaml, write_yaml
from headcount_models.errors import HeadcountError

MAX_MB = 32


class _Format(NamedTuple):
    read: Callable[[Path], list[Row]]
    write: Callable[[Sequence[str], Sequence[Mapping[str, Any]]], bytes]


_YAML = _Format(read_yaml, write_yaml)
_FORMATS = {".csv": _Format(read_csv, write_csv), ".yaml": _YAML, ".yml": _YAML}


def read_cameras(path: Path) -> list[Row]:
    read = _format_of(path).read
    _check_size(path, path.stat().st_size)
    return read(path)


def write_cameras(path: Path, cameras: Iterable[CameraSettings], *, with_secrets: bool) -> None:
    fields = [field for field in FIELDS if with_secrets or field != "password"]
    listed = [
        camera.model_dump(mode="json") | ({} if with_secrets else {"url": displayed(camera.url)})
        for camera in cameras
    ]
    content = _format_of(path).write(fields, listed)
    _check_size(path, len(content))
    if with_secrets:
        path.touch(0o600)
        # The file may have been there before, and readable.
        path.chmod(0o600)
    path.write_bytes(content)


def _format_of(path: Path) -> _Format:
    if path.suffix.lower() not in _FORMATS:
        raise HeadcountError(f"{path}: the name must end in {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MB << 20:
        raise HeadcountError(f"{path}: a file of cameras may hold at most {MAX_MB} MB")
