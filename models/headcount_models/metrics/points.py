"""Scores head points against labelled ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]


def count_matches(allowed: NDArray[np.bool_]) -> int:
    """Give the most one-to-one pairs that a (predictions, labels) table allows."""
    if not allowed.any():
        return 0
    return int((maximum_bipartite_matching(csr_array(allowed)) >= 0).sum())


def within_radius(predicted: Floats, labelled: Floats, radius_px: ArrayLike) -> NDArray[np.bool_]:
    """Allow pairs no further apart than `radius_px`: one number, or one for each label."""
    return cdist(predicted, labelled) <= np.asarray(radius_px, np.float64)


def head_in_box(predicted: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Allow a point for a body box (left, top, width, height) if it lies where the head would.

    That is within the box's width, and from 10% of its height above the top to 30% below it.
    """
    x, y = predicted[:, :1], predicted[:, 1:]
    left, top, width, height = boxes.T
    across = (x >= left) & (x <= left + width)
    allowed: NDArray[np.bool_] = across & (y >= top - 0.1 * height) & (y <= top + 0.3 * height)
    return allowed


@dataclass(frozen=True)
class Score:
    """Totals over a set of pictures."""

    pictures: int = 0
    predicted: int = 0
    labelled: int = 0
    matched: int = 0
    count_error: int = 0

    def add(self, allowed: NDArray[np.bool_]) -> Self:
        """Take in one picture's (predictions, labels) table of allowed pairs."""
        predicted, labelled = allowed.shape
        return type(self)(
            self.pictures + 1,
            self.predicted + predicted,
            self.labelled + labelled,
            self.matched + count_matches(allowed),
            self.count_error + abs(predicted - labelled),
        )

    @property
    def mae(self) -> float:
        return self.count_error / self.pictures

    @property
    def f1(self) -> float:
        total = self.predicted + self.labelled
        return 2 * self.matched / total if total else 1.0
