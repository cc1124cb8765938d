"""Counts the tracks that cross a line."""

from collections.abc import Sequence
from typing import NamedTuple

from headcount.results import Head, LineCount
from headcount.settings.camera import Line

# A head is on a side only when this many of its sizes clear of the line, so jitter counts nothing.
_CLEARANCE_SIZES = 0.5
_FORGET_AFTER_S = 5.0


class _Side(NamedTuple):
    """Where a track last stood clear of the line: across it in pixels, along it from 0 to 1."""

    across: float
    along: float
    seen_s: float


class LineCounter:
    def __init__(self, line: Line, since: str | None) -> None:
        self.line = line
        self._totals: LineCount = {"in": 0, "out": 0, "since": since}
        self._sides: dict[int, _Side] = {}

    def update(self, heads: Sequence[Head], size: tuple[int, int], pts_s: float) -> LineCount:
        """Take a frame of (width, height), and give the totals."""
        start, end = (complex(x * size[0], y * size[1]) for x, y in self.line.points)
        sides = {
            t: side for t, side in self._sides.items() if pts_s - side.seen_s < _FORGET_AFTER_S
        }
        for head in heads:
            track = head["track"]
            if track is None:
                continue
            # As complex numbers, this division turns the line into the segment from 0 to 1.
            place = (complex(head["x"], head["y"]) - start) / (end - start)
            now, before = _Side(place.imag * abs(end - start), place.real, pts_s), sides.get(track)
            if abs(now.across) >= _CLEARANCE_SIZES * head["size"]:
                sides[track] = now
                if before and _crosses(before, now):
                    self._totals["in" if now.across > 0 else "out"] += 1
            elif before:
                sides[track] = before._replace(along=now.along, seen_s=pts_s)
        self._sides = sides
        return self._totals.copy()

    def forget_tracks(self) -> None:
        self._sides = {}


def _crosses(before: _Side, now: _Side) -> bool:
    if before.across * now.across > 0:
        return False
    share = before.across / (before.across - now.across)
    return 0 <= before.along + share * (now.along - before.along) <= 1
