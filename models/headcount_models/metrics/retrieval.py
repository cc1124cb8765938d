"""Rank-k and mAP by the Market-1501 protocol."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount_models.errors import HeadcountError

RANKS = (1, 5, 10)
_QUERIES_AT_ONCE = 256


class Seen(NamedTuple):
    """Parallel arrays. The vectors have length 1."""

    vectors: NDArray[np.float32]
    person: NDArray[np.int64]
    camera: NDArray[np.int64]


def score_retrieval(queries: Seen, gallery: Seen) -> dict[str, float]:
    """A person's pictures from the query's own camera count neither way."""
    firsts, precisions = [], []
    for start in range(0, len(queries.person), _QUERIES_AT_ONCE):
        vectors, people, cameras = (each[start : start + _QUERIES_AT_ONCE] for each in queries)
        for likeness, person, camera in zip(
            vectors @ gallery.vectors.T, people, cameras, strict=True
        ):
            same = gallery.person == person
            right = np.sort(-likeness[same & (gallery.camera != camera)])
            if len(right):
                found = np.arange(1, len(right) + 1)
                # A tie counts against the model.
                ranks = found + np.searchsorted(np.sort(-likeness[~same]), right, "right")
                firsts.append(ranks[0])
                # Equation 11.
                precisions.append(np.mean(found / ranks))
    if not firsts:
        raise HeadcountError("nothing to score: no query's person was seen by another camera")
    figures = {f"rank{rank}": float(np.mean(np.less_equal(firsts, rank))) for rank in RANKS}
    return {"queries": len(firsts), **figures, "map": float(np.mean(precisions))}
