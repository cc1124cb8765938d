"""Reads the crossings that someone tallied from a recording."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from headcount.evaluation.crossings import DIRECTIONS, Crossing
from headcount.results import Direction
from headcount.settings.shapes import Line
from headcount_models.data import table
from headcount_models.data.reading import read_text, reading

_MAX_BYTES = 1 << 20
_COLUMNS = ("time", "direction", "line", "doubtful")
_UNIT = re.compile(r"_*[(\[](s|secs?|seconds|h+:mm:ss)[)\]]$|_(s|secs?|seconds)$")
_SECONDS = re.compile(r"(\d*([.,])\d+(?:e[-+]?\d\d?)?|\d+)\s*s?")
_CLOCK = re.compile(r"(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)\s*([ap]m)?")
_SHORT_CLOCK = re.compile(r"(\d+):([0-5]\d(?:[.,]\d+)?)")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Whoever tallies notes a crossing a moment after it.
_LATE_S = 5.0
# For a recording that does not state its length.
_LONGEST_S = 1e7
_TICKS = dict.fromkeys(("yes", "true", "1", "x"), True) | dict.fromkeys(
    ("no", "false", "0", ""), False
)


class TalliedCrossings(NamedTuple):
    """A `doubtful` crossing may be counted, and need not be."""

    sure: list[Crossing]
    doubtful: list[Crossing]


class _Time(NamedTuple):
    """A cell's seconds. Its `mark` may also be read so that it means `or_s`."""

    seconds: float
    mark: str = ""
    or_s: float = math.inf


def read_tally(path: Path, lines: Sequence[Line], duration_s: float | None) -> TalliedCrossings:
    """The recording's `duration_s` tells `2:30` in minutes from `2:30` in hours."""
    rows, last_s = _rows(path, needs_line=len(lines) > 1), (duration_s or _LONGEST_S) + _LATE_S
    times = {}
    for row, cells in rows.items():
        with reading(path, f"row {row}"):
            times[row] = _time(cells["time"], last_s)
    # One cell that can be read in one way only tells how the whole file uses its mark.
    settled = {time.mark for time in times.values() if time.or_s > last_s}
    tally = TalliedCrossings([], [])
    for row, cells in rows.items():
        with reading(path, f"row {row}"):
            seconds, mark, or_s = times[row]
            if mark not in settled:
                raise ValueError(
                    f"the time {cells['time']} may be {seconds:g} s or {or_s:g} s; "
                    "write it as h:mm:ss"
                )
            crossing = Crossing(
                seconds, _line(cells["line"], lines), _direction(cells["direction"])
            )
            (tally.doubtful if _is_ticked(cells["doubtful"]) else tally.sure).append(crossing)
    return tally


def _rows(path: Path, *, needs_line: bool) -> dict[int, dict[str, str]]:
    """Give the cells of each row by their columns, under the row's number in the file."""
    with reading(path):
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"a tally may hold at most {_MAX_BYTES >> 20} MB")
        text = read_text(path)
        separator, header_row, header = _find_header(text, needs_line=needs_line)
        found = list(table.rows(text, separator, strict=True))
    rows = {}
    for row, cells in found:
        named = dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))
        # A spreadsheet's errors start with # too.
        is_comment = cells[0].startswith("#") and named["direction"].casefold() not in DIRECTIONS
        if row > header_row and not is_comment and _names(table.names(cells)) != header:
            with reading(path, f"row {row}"):
                table.check_width(cells, header)
            rows[row] = named
    return rows


def _names(names: list[str]) -> list[str]:
    return [_UNIT.sub("", name) for name in names]


def _find_header(text: str, *, needs_line: bool) -> tuple[str, int, list[str]]:
    for separator, row, names in table.possible_headers(text, table.SEPARATORS):
        if {"time", "direction"} <= set(header := _names(names)):
            if repeated := [name for name in _COLUMNS if header.count(name) > 1]:
                raise ValueError(f"two columns of row {row} are named {repeated[0]}")
            if needs_line and "line" not in header:
                raise ValueError("the camera has several lines, so a column `line` must say which")
            return separator, row, header
    raise ValueError(
        "found no header with the columns time and direction; separate them by , ; or tabs"
    )


def _time(cell: str, last_s: float) -> _Time:
    time = _readings(cell.lower())
    if time is None:
        raise ValueError(f"the time {cell[:40]!r} is neither seconds nor h:mm:ss")
    if time.seconds > last_s:
        raise ValueError(
            f"the time {cell[:40]} is after the recording's end; "
            "give times from its start, as seconds or h:mm:ss"
        )
    return time if time.seconds else _Time(0.0)


def _readings(cell: str) -> _Time | None:
    def number(text: str) -> float:
        return float(text.replace(",", "."))

    if found := _SECONDS.fullmatch(cell):
        seconds, mark = number(found[1]), found[2] or ""
        return _Time(seconds, mark, 1000 * seconds if _GROUPED.fullmatch(found[1]) else math.inf)
    if found := _CLOCK.fullmatch(cell):
        # A spreadsheet may show 0:00:05 as 12:00:05 AM.
        hours = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
        return _Time(3600 * hours + 60 * int(found[2]) + number(found[3]))
    if found := _SHORT_CLOCK.fullmatch(cell):
        seconds = 60 * int(found[1]) + number(found[2])
        return _Time(seconds, ":", 60 * seconds if found[2].isdecimal() else math.inf)
    return None


def _is_ticked(cell: str) -> bool:
    if cell.casefold() not in _TICKS:
        raise ValueError(f"doubtful must be yes, no or empty, and is {cell[:40]!r}")
    return _TICKS[cell.casefold()]


def _direction(cell: str) -> Direction:
    if cell.casefold() not in DIRECTIONS:
        raise ValueError(f"the direction must be in or out, and is {cell[:40]!r}")
    return "in" if cell.casefold() == "in" else "out"


def _line(cell: str, lines: Sequence[Line]) -> str:
    """A line is known by its id, and else by its id or name in any letter case."""
    ids = [line.id for line in lines]
    if cell in ids or (not cell and len(ids) == 1):
        return cell or ids[0]
    alike = [
        line.id
        for line in lines
        if cell and cell.casefold() in (line.id.casefold(), (line.name or "").casefold())
    ]
    if len(alike) != 1:
        raise ValueError(f"the line must be one of {', '.join(ids)}, and is {cell[:40]!r}")
    return alike[0]
