"""Tracks that motion has given up on, and the new tracks that turn out to be the same people."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from headcount.tracking.assignment import Indices
from headcount.tracking.config import STILL_SPEED, TrackerConfig
from headcount.tracking.kalman import Floats

# A track's first or last sign. `velocity` is in pixels a second.
SIGHTING = np.dtype(
    [
        ("id", np.int64),
        ("xy", np.float64, 2),
        ("velocity", np.float64, 2),
        ("size", np.float64),
        ("time_s", np.float64),
    ]
)
Sightings = NDArray[Any]

_MAX_LOST = 200
# How far someone may have gone unseen, in head sizes: at once, and in each second.
_REACH, _REACH_PER_S = 3.0, 7.0
_MAX_SIZE_RATIO = 1.8
# A walker's velocity may change, unseen, by this share of it and this many head sizes a second.
_TURN_SHARE, _TURN = 0.5, 1.5


class Returns(NamedTuple):
    """Pairs of a `new` and an `absent` track. `unbroken` marks those whose path is known."""

    new: Indices
    absent: Indices
    unbroken: NDArray[np.bool_]


def remembered(lost: Sightings, now_s: float, config: TrackerConfig) -> Sightings:
    """Drop those who have been gone too long, and the oldest past the limit."""
    kept: Sightings = lost[now_s - lost["time_s"] <= _patience_s(lost, config)]
    return kept[-_MAX_LOST:]


def find_returns(
    first: Sightings, last: Sightings, similarity: Floats, config: TrackerConfig
) -> Returns:
    """Pair new tracks with absent ones: in place, further along their way, or by appearance.

    Args:
        first: Where and when each new track began.
        last: The last sign of each absent one.
        similarity: (new, absent) cosines between appearances, NaN where either is not known.
        config: The limits.
    """
    gap_s, size = first["time_s"][:, None] - last["time_s"], last["size"]
    way = first["xy"][:, None] - last["xy"]
    apart = _length(way) / size
    off_course = _length(way - last["velocity"] * gap_s[..., None]) / size
    speed = _length(last["velocity"]) / size
    turn = _length(first["velocity"][:, None] - last["velocity"]) / size

    in_place = (speed < STILL_SPEED) & (apart <= config.resume_reach)
    on_course = (off_course <= config.resume_reach + config.stray * gap_s) & (
        turn <= _TURN + _TURN_SHARE * speed
    )
    on_course &= (speed >= STILL_SPEED) & (gap_s <= config.return_s)
    unbroken = (in_place | on_course) & ~(similarity < config.resume_similarity)
    alike = (similarity >= config.return_similarity) & (apart <= _REACH + _REACH_PER_S * gap_s)
    alike &= gap_s <= config.return_s
    fits = (gap_s > 0) & (abs(np.log(first["size"][:, None] / size)) <= np.log(_MAX_SIZE_RATIO))

    nearness = unbroken / (1 + np.minimum(apart, off_course))
    gain = (fits & (unbroken | alike)) * (2 + np.nan_to_num(similarity, nan=0.4) + nearness / 2)
    new, absent = linear_sum_assignment(gain, maximize=True)
    new, absent = (each[gain[new, absent] > 0] for each in (new, absent))
    return Returns(new, absent, unbroken[new, absent])


def _patience_s(lost: Sightings, config: TrackerConfig) -> Floats:
    still = _length(lost["velocity"]) < STILL_SPEED * lost["size"]
    return np.where(still, config.resume_s, config.return_s)


def _length(vectors: Floats) -> Floats:
    length: Floats = np.hypot(vectors[..., 0], vectors[..., 1])
    return length
