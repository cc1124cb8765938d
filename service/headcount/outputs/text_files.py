"""Writes results as JSON Lines, CSV, MOTChallenge text or CVAT XML."""

import csv
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TextIO

from headcount.outputs.cvat_file import cvat_xml
from headcount.results import FrameResult, position_of, to_json
from headcount_models.errors import HeadcountError

Writer = AbstractContextManager[Callable[[FrameResult], None]]

_FRAME_COLUMNS = ("camera", "frame", "source_frame", "pts", "time", "count")
_HEAD_COLUMNS = ("x", "y", "score", "size", "track")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def json_lines(file: TextIO) -> Writer:
    return nullcontext(lambda result: print(to_json(result), file=file, flush=True))


def _csv(file: TextIO) -> Writer:
    """One row for each head. A frame without heads has one row with those columns empty."""
    table = csv.DictWriter(file, _FRAME_COLUMNS + _HEAD_COLUMNS, extrasaction="ignore")
    table.writeheader()

    def write(result: FrameResult) -> None:
        frame = {**result, "camera": as_text(result["camera"])}
        table.writerows([{**frame, **head} for head in result["heads"]] or [frame])

    return nullcontext(write)


def _motchallenge(file: TextIO) -> Writer:
    """A square box for each confirmed head, with frames counted from 1."""

    def write(result: FrameResult) -> None:
        frame = 1 + position_of(result)
        for head in result["heads"]:
            if head["track"] is not None:
                side = head["size"]
                box = f"{head['x'] - side / 2:.2f},{head['y'] - side / 2:.2f},{side},{side}"
                print(f"{frame},{head['track']},{box},{head['score']},-1,-1,-1", file=file)

    return nullcontext(write)


_FORMATS: dict[str, Callable[[TextIO], Writer]] = {
    ".jsonl": json_lines,
    ".csv": _csv,
    ".txt": _motchallenge,
    ".xml": cvat_xml,
}


def format_of(path: Path) -> Callable[[TextIO], Writer]:
    if path.suffix.lower() not in _FORMATS:
        raise HeadcountError(f"{path}: --out must end in {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]
