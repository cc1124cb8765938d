"""Polygons in a picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from headcount.settings.fields import Point
from headcount.settings.shapes import Mask

Floats = NDArray[np.float64]


def inside(polygon: Sequence[Point], xy: Floats) -> NDArray[np.bool_]:
    """`xy` is (n, 2), in fractions of the picture. Polygons that share an edge share no point."""
    x, y = xy.clip(0, np.nextafter(1, 0)).T[..., None]
    (x1, y1), (x2, y2) = np.array(polygon).T, np.array([*polygon[1:], polygon[0]]).T
    spans = (y1 > y) != (y2 > y)
    left_of_edge = ((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)) * np.sign(y2 - y1) > 0
    odd: NDArray[np.bool_] = (spans & left_of_edge).sum(1) % 2 == 1
    return odd


def unmasked(masks: Sequence[Mask], xy: Floats) -> NDArray[np.bool_]:
    kept = np.ones(len(xy), bool)
    for mask in masks:
        kept &= ~inside(mask.points, xy)
    return kept
