"""Decides how many of a picture's peaks are heads.

A hard cut gains or loses a whole person whenever a doubtful score crosses it. Here a score near
the threshold counts in part, so two heads of even odds make one, and the count is steadier. In a
crush, a peak also counts for the heads that have merged into it, and weaker peaks stand for them.
"""

import numpy as np

from headcount_models.gnanet.peaks import Peaks

# No weaker peak is ever taken for a head.
MIN_SCORE = 0.05
# From how many heads the threshold begins to ease, and from how many it has fully.
_CROWD_HEADS = (30, 150)


def likely_count(peaks: Peaks, threshold: float, easing: float = 0.0) -> int:
    """Sum the peaks, each by a weight that rises from 0 to 1 and is a half at `threshold`.

    In a crowd a doubtful peak is more often a head, so there it is lower by up to `easing`.
    """
    likely = np.count_nonzero(peaks.score > 0.5)
    threshold -= easing * float(np.interp(np.log1p(likely), np.log1p(_CROWD_HEADS), (0, 1)))
    ramp = min(threshold, 1 - threshold)
    weights = ((peaks.score - threshold) / ramp + 0.5).clip(0, 1)
    return min(int(weights @ (1 + peaks.merged) + 0.5), len(peaks))


def likely_heads(peaks: Peaks, threshold: float) -> Peaks:
    """Keep as many of the peaks, which come strongest first, as there are likely to be heads."""
    return peaks.select(np.arange(likely_count(peaks, threshold)))
