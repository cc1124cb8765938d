"""Scores head points against labelled ones."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

Floats = NDArray[np.float64]


def match(allowed: csr_array) -> NDArray[np.intp]:
    """Pair as many as a (predictions, labels) table allows. Give each prediction's label, or -1."""
    return maximum_bipartite_matching(allowed, perm_type="column").astype(np.intp)


def within_radius(predicted: Floats, labelled: Floats, radius_px: ArrayLike) -> csr_array:
    """Allow pairs no further apart than `radius_px`: one number, or one for each label."""
    near = KDTree(predicted).query_ball_point(labelled, np.asarray(radius_px, np.float64))
    rows = np.fromiter(chain.from_iterable(near), np.int32)
    starts = np.cumsum([0, *map(len, near)], dtype=np.int32)
    shape = len(predicted), len(labelled)
    return csc_array((np.ones(len(rows), bool), rows, starts), shape=shape).tocsr()


def head_in_box(predicted: Floats, boxes: Floats) -> csr_array:
    """Allow a point for a body box (left, top, width, height) if it lies where the head would.

    That is within the box's width, and from 10% of its height above the top to 30% below it.
    """
    x, y = predicted[:, :1], predicted[:, 1:]
    left, top, width, height = boxes.T
    across = (x >= left) & (x <= left + width)
    return csr_array(across & (y >= top - 0.1 * height) & (y <= top + 0.3 * height))


def point_in_box(predicted: Floats, boxes: Floats, margin_px: float = 4.0) -> csr_array:
    """Allow a point for a loose body box (left, top, width, height) if it lies anywhere in it."""
    gaps = abs(predicted[:, None] - boxes[:, :2] - boxes[:, 2:] / 2)
    return csr_array((gaps <= boxes[:, 2:] / 2 + margin_px).all(2))


def outside(predicted: Floats, regions: Floats) -> NDArray[np.bool_]:
    """Mark the points that lie in none of the (left, top, right, bottom) regions."""
    points = predicted[:, None]
    between = (points >= regions[:, :2]) & (points <= regions[:, 2:])
    return np.asarray((between[..., 0] & between[..., 1]).sum(1) == 0)


@dataclass(frozen=True)
class Score:
    """Totals over a set of pictures."""

    pictures: int = 0
    predicted: int = 0
    labelled: int = 0
    matched: int = 0
    count_error: int = 0
    squared_count_error: int = 0

    def add(self, allowed: csr_array, count: int | None = None) -> Self:
        """Take in one picture's (predictions, labels) table of allowed pairs, and its count."""
        predicted, labelled = map(int, allowed.shape)
        error = (predicted if count is None else count) - labelled
        return type(self)(
            self.pictures + 1,
            self.predicted + predicted,
            self.labelled + labelled,
            self.matched + int((match(allowed) >= 0).sum()),
            self.count_error + abs(error),
            self.squared_count_error + error**2,
        )

    @property
    def mae(self) -> float:
        return self.count_error / self.pictures

    @property
    def rmse(self) -> float:
        return math.sqrt(self.squared_count_error / self.pictures)

    @property
    def precision(self) -> float:
        return self.matched / self.predicted if self.predicted else 1.0

    @property
    def recall(self) -> float:
        return self.matched / self.labelled if self.labelled else 1.0

    @property
    def f1(self) -> float:
        total = self.predicted + self.labelled
        return 2 * self.matched / total if total else 1.0
