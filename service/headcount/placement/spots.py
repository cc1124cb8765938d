"""Finds the places where a head has stayed for hours, such as on a poster or a coat stand."""

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections

_EVERY_S = 10.0
_MAX_SPOTS = 256
# In head sizes. Someone at a desk leans and shifts by more than this.
_REACH = 0.35
_STILL_FOR_S, _LONGEST_AWAY_S = 2 * 3600.0, 600.0
# The shares of samples in which it must be there: to be kept in mind, and to be named.
_KEPT_SHARE, _NAMED_SHARE = 0.3, 0.6
# A false head flickers, so a weak peak shows that it is there. It must also be counted this often.
_WEAK_SCORE, _COUNTED_SHARE = 0.15, 0.2
_SPOT = np.dtype(
    [
        ("xy", "f8", 2),
        *((name, "f8") for name in ("size", "first_s", "last_s", "hits", "counts", "samples")),
    ]
)


class Spots:
    def __init__(self) -> None:
        self._spots, self._due_s = np.empty(0, _SPOT), 0.0

    def note(self, found: Detections, now_s: float) -> None:
        if now_s < self._due_s:
            return
        self._due_s, spots = now_s + _EVERY_S, self._spots
        heads = found.select(found.counted | (found.score >= _WEAK_SCORE))
        apart = np.linalg.norm(spots["xy"][:, None] - heads.xy, axis=2)
        near = apart <= _REACH * spots["size"][:, None]
        spots["samples"] += 1
        spots["hits"] += near.any(1)
        spots["counts"] += near[:, heads.counted].any(1)
        spots["last_s"][near.any(1)] = now_s
        is_kept = spots["hits"] >= _KEPT_SHARE * spots["samples"]
        spots = spots[is_kept & (now_s - spots["last_s"] <= _LONGEST_AWAY_S)]
        fresh = np.flatnonzero(heads.counted & ~near.any(0))[: _MAX_SPOTS - len(spots)]
        new = [(heads.xy[row], heads.size[row], now_s, now_s, 1, 1, 1) for row in fresh]
        self._spots = np.concatenate([spots, np.array(new, _SPOT)])

    def still(self) -> NDArray[np.void]:
        """Give each one's `xy`, `size`, `first_s` and `last_s`."""
        spots = self._spots
        is_old = spots["last_s"] - spots["first_s"] >= _STILL_FOR_S
        is_there = spots["hits"] >= _NAMED_SHARE * spots["samples"]
        is_counted = spots["counts"] >= _COUNTED_SHARE * spots["samples"]
        return np.extract(is_old & is_there & is_counted, spots)
