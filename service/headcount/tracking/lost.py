"""Tracks that motion has given up on, and that appearance may still bring back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from headcount.tracking.kalman import Floats
from headcount.tracking.looks import Looks, Vector

_MAX_LOST = 200
# How far someone may have gone unseen, in head sizes: at once, and in each second.
_REACH, _REACH_PER_S = 3.0, 7.0
_MAX_SIZE_RATIO = 1.8


class Sighting(NamedTuple):
    track: int
    xy: Floats
    size: float
    seen_s: float


class Lost:
    def __init__(self) -> None:
        self._last: dict[int, Sighting] = {}

    def __iter__(self) -> Iterator[Sighting]:
        return iter(self._last.values())

    def add(self, sightings: Iterable[Sighting], not_before_s: float) -> None:
        """Also forget those last seen before `not_before_s`, and the oldest past the limit."""
        recent = [each for each in (*self, *sightings) if each.seen_s >= not_before_s]
        self._last = {each.track: each for each in recent[-_MAX_LOST:]}

    def discard(self, track: int) -> None:
        self._last.pop(track, None)


def best_return(
    first: Sighting, vector: Vector, absent: Iterable[Sighting], looks: Looks, min_likeness: float
) -> int | None:
    """Give the absent track most like a new one, of those that could have got to its start."""
    best, most = None, min_likeness
    for last in absent:
        gap_s = first.seen_s - last.seen_s
        if gap_s <= 0 or last.track not in looks:
            continue
        likeness = float(looks[last.track].vector @ vector)
        if (
            likeness >= most
            and np.hypot(*(first.xy - last.xy)) <= last.size * (_REACH + _REACH_PER_S * gap_s)
            and abs(np.log(first.size / last.size)) <= np.log(_MAX_SIZE_RATIO)
        ):
            best, most = last.track, likeness
    return best
