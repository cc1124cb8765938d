"""Counts the heads inside a zone."""

import numpy as np
from numpy.typing import NDArray

from headcount.settings.camera import Zone


def count_inside(zone: Zone, xy: NDArray[np.float64]) -> int:
    """`xy` is (n, 2), in fractions of the picture. Zones that share an edge share no head."""
    x, y = xy.clip(0, np.nextafter(1, 0)).T[..., None]
    (x1, y1), (x2, y2) = np.array(zone.points).T, np.roll(zone.points, -1, 0).T
    spans = (y1 > y) != (y2 > y)
    left_of_edge = ((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)) * np.sign(y2 - y1) > 0
    return int(((spans & left_of_edge).sum(1) % 2).sum())
