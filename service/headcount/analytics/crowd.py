"""A density map as people in cells, and the choice between it and the heads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from headcount.analytics.geometry import Floats
from headcount.detections import Detections
from headcount_models.gnanet.peaks import Heads

# A head is hard to tell from the next if that is nearer than this many of its sizes, or pixels.
_PACKED_SIZES, _PACKED_PX = 1.2, 8.0
# Density takes over at the first number of such heads, and hands back under the second.
_DENSE_FROM, _DENSE_UNTIL = 500, 300
_NEAREST_HEADS = 5


@dataclass(frozen=True)
class Crowd:
    """The centres of the cells that hold anyone, how many `people` each holds, and the heads."""

    head: Floats
    people: Floats
    found: Detections

    def at(self, anchor: str) -> Floats:
        return self._foot if anchor == "foot" else self.head

    @cached_property
    def _foot(self) -> Floats:
        """A cell's people are taken to stand as the nearest heads that were found do."""
        found = self.found
        if not len(found) or not len(self.head):
            return self.head
        ranks = list(range(1, min(len(found), _NEAREST_HEADS) + 1))
        nearest = KDTree(found.xy).query(self.head, k=ranks)[1]
        feet: Floats = self.head + (found.foot - found.xy)[nearest].mean(1)
        return feet


def packed_heads(heads: Heads) -> int:
    """Count the heads, in the model's pixels, that are too small or too close to tell apart."""
    apart_px = np.asarray(KDTree(heads.xy).query(heads.xy, k=[2])[0])[:, 0]
    return int((apart_px < np.maximum(_PACKED_SIZES * heads.size, _PACKED_PX)).sum())


def is_dense(heads: Heads, was_dense: bool) -> bool:
    least = _DENSE_UNTIL if was_dense else _DENSE_FROM
    return len(heads) >= least and packed_heads(heads) >= least
