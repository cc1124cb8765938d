"""Reads and writes a file of cameras and areas, in the format that its suffix names."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from headcount.settings.addresses import displayed
from headcount.transfer.csv_format import read_csv, write_csv
from headcount.transfer.rows import FIELDS, Kind, Listing, Row, Settings, kind_of
from headcount.transfer.yaml_format import read_yaml, write_yaml
from headcount_models.errors import HeadcountError

MAX_MB = 32


class _Format(NamedTuple):
    read: Callable[[Path], list[Row]]
    write: Callable[[Listing], bytes]


_YAML = _Format(read_yaml, write_yaml)
_FORMATS = {".csv": _Format(read_csv, write_csv), ".yaml": _YAML, ".yml": _YAML}


def read_cameras(path: Path) -> list[Row]:
    read = _format_of(path).read
    _check_size(path, path.stat().st_size)
    return read(path)


def write_cameras(path: Path, listed: Iterable[Settings], *, with_secrets: bool) -> None:
    listing: dict[Kind, list[dict[str, Any]]] = {}
    for settings in listed:
        kind, dumped = kind_of(settings), settings.model_dump(mode="json")
        values = {field: dumped[field] for field in FIELDS[kind]}
        if kind == "camera" and not with_secrets:
            values["url"] = displayed(values["url"])
            del values["password"]
        listing.setdefault(kind, []).append(values)
    content = _format_of(path).write(listing)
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
