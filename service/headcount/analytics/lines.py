"""Finds the tracks that cross a line."""

import math
from typing import NamedTuple

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.detections import Detections
from headcount.results import Direction
from headcount.settings.shapes import Line

# A person is on a side only when this many head sizes clear of the line, so jitter counts nothing.
CLEARANCE_SIZES = 0.5
# Someone who strides this far across it from one frame to the next cannot stop on it.
_STRIDE_SIZES = 0.7
_STRIDE_S = 0.3
FORGET_AFTER_S = 15.0
_ROUNDING = 1e-6


class Passage(NamedTuple):
    """A track crossed a line, whether or not that comes to be counted."""

    direction: Direction
    track: int


class _Side(NamedTuple):
    """Where a track last stood clear of the line: `across` and `along` it, and at `xy`.

    `latest` is how far across it was at `seen_s`, clear or not.
    """

    across: float
    along: float
    seen_s: float
    latest: float
    xy: complex


def across_and_along(line: Line, size: tuple[int, int], xy: Floats) -> tuple[Floats, Floats]:
    """Give each point's distance from the line in pixels, and its place along it from 0 to 1.

    The distance is positive on the side of `in`. Beyond its ends, the line goes on straight.
    """
    corners = np.array([complex(x * size[0], y * size[1]) for x, y in line.points])
    legs, last = corners[1:] - corners[:-1], len(corners) - 2
    # As complex numbers, this division turns each leg into the segment from 0 to 1.
    places = ((points := xy @ (1, 1j))[:, None] - corners[:-1]) / legs
    if not last:
        return places[:, 0].imag * abs(legs[0]), places[:, 0].real
    leg = (abs(places - places.real.clip(0, 1)) * abs(legs)).argmin(1)
    place = places[np.arange(len(xy)), leg]
    across = place.imag * abs(legs[leg])
    along = place.real.clip(np.where(leg, 0, -np.inf), np.where(leg < last, 1, np.inf))
    # Outside a bend its corner is nearest, and the side is the one that the line turns away from.
    bend = leg + (along > 0)
    for row in np.flatnonzero(along != place.real):
        turn = (legs[bend[row]] / legs[bend[row] - 1]).imag
        side = -turn if abs(turn) > _ROUNDING else across[row]
        across[row] = math.copysign(abs(points[row] - corners[bend[row]]), side)
    return across, (leg + along) / len(legs)


class LineCounter:
    """One line's crossings, from the side on which each track last stood."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._sides: dict[int, _Side] = {}

    def update(self, people: Detections, size: tuple[int, int], pts_s: float) -> list[Passage]:
        """Take a frame of (width, height), and give its crossings."""
        anchors = people.at(self._line.anchor)
        columns = *across_and_along(self._line, size, anchors), anchors @ (1, 1j), people.size
        sides = {t: each for t, each in self._sides.items() if pts_s - each[2] < FORGET_AFTER_S}
        # Someone who comes into view at a door may be through it before their track has an id.
        # And where the way to a track's origin is not known, it is no crossing.
        for row in np.flatnonzero(np.isfinite(people.origin[:, 0])):
            sides.pop(track := int(people.track[row]), None)
            first = anchors[row] + people.origin[row] - people.xy[row]
            (across,), (along,) = across_and_along(self._line, size, first[None])
            if abs(across) >= CLEARANCE_SIZES * people.size[row]:
                sides[track] = _Side(across, along, pts_s, np.nan, complex(*first))
        passages = []
        rows = zip(people.track.tolist(), *(column.tolist() for column in columns), strict=True)
        for track, across, along, xy, head_px in rows:
            if not track:
                continue
            now, before = _Side(across, along, pts_s, across, xy), sides.get(track)
            if abs(across) >= CLEARANCE_SIZES * head_px or _strides(before, now, head_px):
                sides[track] = now
                if before and _crosses(before, now):
                    passages.append(Passage("in" if across > 0 else "out", track))
            elif before:
                sides[track] = _Side(before.across, along, pts_s, across, before.xy)
        self._sides = sides
        return passages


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
    # Between a hook's tip and its shank the side changes too, in a step too short to reach either.
    if abs(now.xy - before.xy) < abs(now.across - before.across) - _ROUNDING:
        return False
    share = before.across / (before.across - now.across)
    return 0 <= before.along + share * (now.along - before.along) <= 1
