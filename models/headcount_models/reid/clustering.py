"""Groups crops into people by DBSCAN on several distances at once (section 1.2.3)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import DBSCAN

from headcount_models.reid.config import NEIGHBOURS, Metric

Vectors = NDArray[np.float32]

_CROPS_AT_ONCE = 128
_CORE_SHARE = 0.4


def _cosine(first: Vectors, second: Vectors) -> Vectors:
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    distance: Vectors = 1 - (first * second).sum(-1) / lengths
    return distance


def _centred(vectors: Vectors) -> Vectors:
    centred: Vectors = vectors - vectors.mean(-1, keepdims=True)
    return centred


# Equations 6 to 9.
DISTANCES: dict[Metric, Callable[[Vectors, Vectors], Vectors]] = {
    Metric.EUCLIDEAN: lambda first, second: np.linalg.norm(first - second, axis=-1),
    Metric.COSINE: _cosine,
    Metric.CORRELATION: lambda first, second: _cosine(_centred(first), _centred(second)),
    Metric.CHEBYSHEV: lambda first, second: np.abs(first - second).max(-1),
}


class Clusters(NamedTuple):
    """`labels` gives each crop a number from 0, or a negative one if it is in no cluster."""

    labels: NDArray[np.int64]
    radius: float


def fused_distance(first: Vectors, second: Vectors, metrics: Sequence[Metric]) -> Vectors:
    """Equation 10."""
    fused: Vectors = np.mean([DISTANCES[metric](first, second) for metric in metrics], 0)
    return fused.clip(0)


def cluster(
    vectors: Vectors, metrics: Sequence[Metric], min_size: int, radius: float | None
) -> Clusters:
    """Without a `radius`, take the one within which 40% of the crops have `min_size` crops."""
    count, kept = len(vectors), min(NEIGHBOURS, len(vectors))
    nearest, distances = np.empty((count, kept), np.int32), np.empty((count, kept), np.float32)
    for start in range(0, count, _CROPS_AT_ONCE):
        rows = slice(start, start + _CROPS_AT_ONCE)
        near = np.argpartition(-vectors[rows] @ vectors.T, kept - 1)[:, :kept]
        fused = fused_distance(vectors[rows, None], vectors[near], metrics)
        nearest[rows] = np.take_along_axis(near, fused.argsort(), 1)
        distances[rows] = np.sort(fused)
    if radius is None:
        radius = max(float(np.quantile(distances[:, min(min_size, kept) - 1], _CORE_SHARE)), 1e-6)
    graph = csr_array(
        (distances.ravel(), nearest.ravel(), kept * np.arange(count + 1)), (count,) * 2
    )
    labels = DBSCAN(radius, min_samples=min_size, metric="precomputed").fit_predict(graph)
    return Clusters(labels, radius)
