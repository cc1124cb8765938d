"""Pairs tracks with heads at the least total cost."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from headcount.tracking.kalman import Floats, Motion

Indices = NDArray[np.intp]

# Weighing only its nearest heads for each track keeps the cost of a crowd near linear.
_CANDIDATES = 8
_GATE_SIGMAS = 3.5
_MAX_SIZE_RATIO = 2.5
_SIZE_SIGMA = 0.25
_UNMATCHED_COST = 12.0


def assign(tracks: Motion, xy: Floats, size: Floats) -> tuple[Indices, Indices]:
    """Give the paired tracks' indices and their heads' indices."""
    count, heads = len(tracks.size), len(size)
    if not count or not heads:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    ranks = list(range(1, min(_CANDIDATES, heads) + 1))
    distance, nearest = map(np.asarray, KDTree(xy).query(tracks.xy, k=ranks))
    sigmas = distance / tracks.spread_px[:, None]
    growth = np.abs(np.log(size[nearest] / tracks.size[:, None]))
    # A negative log-likelihood: a track long unseen pays for its wide gate.
    width = 2 * np.log1p(tracks.spread_px / tracks.size)[:, None]
    cost = sigmas**2 / 2 + (growth / _SIZE_SIGMA) ** 2 / 2 + width
    allowed = (sigmas < _GATE_SIGMAS) & (growth < np.log(_MAX_SIZE_RATIO))

    # Each track has a column of its own that stands for no head, so a full matching exists.
    rows = np.concatenate([allowed.nonzero()[0], np.arange(count)])
    columns = np.concatenate([nearest[allowed], heads + np.arange(count)])
    costs = np.concatenate([cost[allowed], np.full(count, _UNMATCHED_COST)])
    # Whole numbers, because the solver can loop for ever on rounding errors.
    graph = csr_array((np.ceil(costs * 100), (rows, columns)), shape=(count, heads + count))
    paired_tracks, paired_heads = min_weight_full_bipartite_matching(graph)
    real = paired_heads < heads
    return paired_tracks[real].astype(np.intp), paired_heads[real].astype(np.intp)
