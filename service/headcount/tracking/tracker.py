"""Gives heads ids that last from frame to frame."""

from collections.abc import Iterator

import numpy as np

from headcount.tracking.assignment import assign
from headcount.tracking.kalman import Motion
from headcount_models.gnanet.peaks import Heads

LIFETIME_S = 2.1
_SIGHTINGS_TO_CONFIRM = 3
# An id of 0 stands for "not confirmed" here, and never leaves this module.
_RECORD = np.dtype([("id", np.int64), ("sightings", np.int64), ("seen_s", np.float64)])


class Tracker:
    """Confirms a track seen in three frames in a row, and ends one unseen for `LIFETIME_S`."""

    def __init__(self, ids: Iterator[int]) -> None:
        """`ids` gives the positive ids of new tracks."""
        self._ids = ids
        self._motion = Motion.start(np.empty((0, 2)), np.empty(0))
        self._records = np.empty(0, _RECORD)
        self._now_s = 0.0

    def update(self, heads: Heads, pts_s: float) -> list[int | None]:
        """Give each head's track id, or None while it is unconfirmed."""
        alive = pts_s - self._records["seen_s"] <= LIFETIME_S
        motion = self._motion.select(alive).predict(pts_s - self._now_s)
        records = self._records[alive]

        # Confirmed tracks choose first, so that a stray peak cannot take a person from one.
        track_of_head = np.full(len(heads), -1)
        for group in (records["id"] > 0, records["id"] == 0):
            free = np.flatnonzero(track_of_head < 0)
            tracks, taken = assign(motion.select(group), heads.xy[free], heads.size[free])
            track_of_head[free[taken]] = np.flatnonzero(group)[tracks]

        new = track_of_head < 0
        motion = motion.correct(track_of_head[~new], heads.xy[~new], heads.size[~new])
        motion = motion.join(Motion.start(heads.xy[new], heads.size[new]))
        track_of_head[new] = len(records) + np.arange(new.sum())
        records = np.concatenate([records, np.zeros(new.sum(), _RECORD)])
        records["sightings"][track_of_head] += 1
        records["seen_s"][track_of_head] = pts_s
        confirmed = (records["id"] == 0) & (records["sightings"] >= _SIGHTINGS_TO_CONFIRM)
        records["id"][confirmed] = [next(self._ids) for _ in range(confirmed.sum())]

        kept = records["id"] > 0
        kept[track_of_head] = True
        self._motion, self._records, self._now_s = motion.select(kept), records[kept], pts_s
        return [track or None for track in records["id"][track_of_head].tolist()]
