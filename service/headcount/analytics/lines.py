"""Finds the tracks that cross a line."""

from typing import NamedTuple

import numpy as np

from headcount.detections import Detections
from headcount.results import Direction
from headcount.settings.shapes import Line

# A person is on a side only when this many head sizes clear of the line, so jitter counts nothing.
CLEARANCE_SIZES = 0.5
# Someone who strides this far across it from one frame to the next cannot stop on it.
_STRIDE_SIZES = 0.7
_STRIDE_S = 0.3
_FORGET_AFTER_S = 15.0


class _Side(NamedTuple):
    """Where a track last stood clear of the line: across it in pixels, along it from 0 to 1.

    `latest` is how far across it was at `seen_s`, clear or not.
    """

    across: float
    along: float
    seen_s: float
    latest: float


class LineCounter:
    """One line's crossings, from the side on which each track last stood."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._sides: dict[int, _Side] = {}

    def update(self, people: Detections, size: tuple[int, int], pts_s: float) -> list[Direction]:
        """Take a frame of (width, height), and give its crossings."""
        start, end = (complex(x * size[0], y * size[1]) for x, y in self._line.points)
        # As complex numbers, this division turns the line into the segment from 0 to 1.
        places = (people.at(self._line.anchor) @ (1, 1j) - start) / (end - start)
        columns = places.imag * abs(end - start), places.real, people.size
        sides = {t: each for t, each in self._sides.items() if pts_s - each[2] < _FORGET_AFTER_S}
        # Someone who comes into view at a door may be through it before their track has an id.
        # And where the way to a track's origin is not known, it is no crossing.
        for row in np.flatnonzero(np.isfinite(people.origin[:, 0])):
            sides.pop(track := int(people.track[row]), None)
            first = places[row] + (people.origin[row] - people.xy[row]) @ (1, 1j) / (end - start)
            if abs(across := first.imag * abs(end - start)) >= CLEARANCE_SIZES * people.size[row]:
                sides[track] = _Side(across, first.real, pts_s, np.nan)
        crossings: list[Direction] = []
        rows = zip(people.track.tolist(), *(column.tolist() for column in columns), strict=True)
        for track, across, along, head_px in rows:
            if not track:
                continue
            now, before = _Side(across, along, pts_s, across), sides.get(track)
            if abs(across) >= CLEARANCE_SIZES * head_px or _strides(before, now, head_px):
                sides[track] = now
                if before and _crosses(before, now):
                    crossings.append("in" if across > 0 else "out")
            elif before:
                sides[track] = _Side(before.across, along, pts_s, across)
        self._sides = sides
        return crossings


def _strides(before: _Side | None, now: _Side, head_px: float) -> bool:
    return (
        before is not None
        and before.latest * now.across < 0
        and abs(now.across - before.latest) >= _STRIDE_SIZES * head_px
        and now.seen_s - before.seen_s <= _STRIDE_S
    )


def _crosses(before: _Side, now: _Side) -> bool:
    if before.across * now.across > 0:
        return False
    share = before.across / (before.across - now.across)
    return 0 <= before.along + share * (now.along - before.along) <= 1
