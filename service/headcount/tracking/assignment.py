"""Pairs tracks with heads at the least total cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from headcount.tracking.kalman import Floats, Motion

Indices = NDArray[np.intp]
NOBODY = -1

# Weighing only its nearest heads for each track keeps the cost of a crowd near linear.
_CANDIDATES = 8
# For these, setting up the sparse solver, or a tree, takes longer than weighing every pair.
_FEW_TRACKS, _FEW_PAIRS = 64, 64 * 64
_GATE_SIGMAS = 3.5
_MAX_SIZE_RATIO = 2.5
_SIZE_SIGMA = 0.25
_LIKE_SIZE = 0.6


@dataclass(frozen=True)
class Candidates:
    """The `heads` that each track might be, and the `cost` of each: both (tracks, k)."""

    heads: Indices
    cost: Floats

    @classmethod
    def by_motion(cls, tracks: Motion, xy: Floats, size: Floats) -> Self:
        nearest, distance, growth = _nearest(tracks, xy, size)
        spread = tracks.spread_px[:, None]
        sigmas = distance / spread
        # A negative log-likelihood: a track long unseen pays for its wide gate.
        width = 2 * np.log1p(spread / tracks.size[:, None])
        cost = sigmas**2 / 2 + (growth / _SIZE_SIGMA) ** 2 / 2 + width
        allowed = (sigmas < _GATE_SIGMAS) & (growth < np.log(_MAX_SIZE_RATIO))
        return cls(nearest, np.where(allowed, cost, np.inf))

    @classmethod
    def by_reach(cls, tracks: Motion, xy: Floats, size: Floats, reach: float) -> Self:
        """The cost is under 1 for a head of like size within `reach` head sizes."""
        nearest, distance, growth = _nearest(tracks, xy, size)
        return cls(nearest, np.hypot(distance / tracks.size[:, None] / reach, growth / _LIKE_SIZE))

    def assign(self, unmatched_cost: float) -> Indices:
        """Give each track's head, or `NOBODY`."""
        count, allowed = len(self.cost), self.cost < unmatched_cost
        if not allowed.any():
            return np.full(count, NOBODY)
        # Each track has a column of its own that stands for no head, so a full matching exists.
        heads = self.heads.max() + 1
        columns = np.column_stack([self.heads, heads + np.arange(count)])
        costs = np.column_stack([self.cost, np.full(count, unmatched_cost)])
        allowed = np.column_stack([allowed, np.ones(count, bool)])
        # Whole numbers from 1, because the sparse solver can loop for ever on rounding errors.
        weights = np.ceil((costs[allowed] - costs.min()) * 100) + 1
        paired: NDArray[np.integer]
        if count <= _FEW_TRACKS:
            table = np.full((count, heads + count), np.inf)
            table[allowed.nonzero()[0], columns[allowed]] = weights
            paired = linear_sum_assignment(table)[1]
        else:
            starts = np.concatenate([[0], allowed.sum(1).cumsum()])
            graph = csr_array((weights, columns[allowed], starts), shape=(count, heads + count))
            paired = min_weight_full_bipartite_matching(graph)[1]
        return np.where(paired < heads, paired, NOBODY).astype(np.intp)

    def in_doubt(self, paired: Indices, margin: float) -> Indices:
        """Give the heads of pairs that nearly won, and of those that beat them. Closest first."""
        chosen = self.heads == paired[:, None]
        of_track = np.where(chosen, self.cost, np.inf).min(1, initial=np.inf)
        of_head = np.full(self.heads.max(initial=0) + 1, np.inf)
        of_head[paired[paired != NOBODY]] = of_track[paired != NOBODY]
        tracks, ranks = np.nonzero(~chosen & np.isfinite(self.cost))
        heads = self.heads[tracks, ranks]
        lead = self.cost[tracks, ranks] - np.minimum(of_track[tracks], of_head[heads])
        order = np.argsort(lead, kind="stable")[: np.count_nonzero(lead < margin)]
        involved = np.column_stack([heads[order], paired[tracks[order]]]).ravel()
        return np.asarray(involved[involved != NOBODY], np.intp)


def _nearest(tracks: Motion, xy: Floats, size: Floats) -> tuple[Indices, Floats, Floats]:
    """Give each track's nearest heads, their distances, and how far their log sizes differ."""
    if len(tracks.size) * len(size) <= _FEW_PAIRS:
        apart = cdist(tracks.xy, xy)
        nearest = apart.argsort(1)[:, :_CANDIDATES]
        distance = apart[np.arange(len(apart))[:, None], nearest]
    else:
        ranks = list(range(1, min(_CANDIDATES, len(size)) + 1))
        distance, nearest = map(np.asarray, KDTree(xy).query(tracks.xy, k=ranks))
    return nearest, distance, np.abs(np.log(size[nearest] / tracks.size[:, None]))
