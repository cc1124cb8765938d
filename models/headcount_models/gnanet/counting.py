"""Decides how many of a picture's peaks are heads.

A hard cut gains or loses a whole person whenever a doubtful score crosses it. Here a score near
the threshold counts in part, so two heads of even odds make one, and the count is steadier.
"""

import numpy as np
from numpy.typing import NDArray


def lowest_score(threshold: float) -> float:
    """Give the score under which a peak adds nothing to the count."""
    return threshold - min(threshold, 1 - threshold) / 2


def likely_count(scores: NDArray[np.float64], threshold: float) -> int:
    """Sum the peaks, each by a weight that rises from 0 to 1 and is a half at `threshold`."""
    lowest = lowest_score(threshold)
    weights = (scores - lowest) / (2 * (threshold - lowest))
    return int(weights.clip(0, 1).sum() + 0.5)
