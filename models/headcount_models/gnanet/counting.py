"""Decides how many of a picture's peaks are heads.

A hard cut gains or loses a whole person whenever a doubtful score crosses it. Here a score near
the threshold counts in part, so two heads of even odds make one, and the count is steadier. In a
crush, a peak also counts for the heads that have merged into it, and weaker peaks stand for them.
"""

import math

import numpy as np

from headcount_models.gnanet.peaks import Peaks

# No weaker peak is ever taken for a head.
MIN_SCORE = 0.05
# About nine in ten of the peaks that score more are heads.
SURE_SCORE = 0.8
# With so many sure heads, the threshold has eased fully.
_COMPANY = 100
_WIDENING = 1.5


def likely_count(peaks: Peaks, threshold: float, easing: float = 0.0) -> int:
    """Sum the peaks, each by a weight that rises from 0 to 1 and is a half at `threshold`.

    Alone, a doubtful peak is mostly a thing, and among people it is mostly a head. So among people
    the threshold is lower by up to `easing`. The weights then rise more gently too, which keeps
    the count up when a poor picture lowers all scores.
    """
    sure = np.count_nonzero(peaks.score > SURE_SCORE)
    eased = easing * min(1, math.log1p(sure) / math.log1p(_COMPANY))
    ramp = min(threshold, 1 - threshold) + _WIDENING * eased
    weights = ((peaks.score - threshold + eased) / ramp + 0.5).clip(0, 1)
    return min(int(weights @ (1 + peaks.merged) + 0.5), len(peaks))


def likely_heads(peaks: Peaks, threshold: float, easing: float = 0.0) -> Peaks:
    """Keep as many of the peaks, which come strongest first, as there are likely to be heads."""
    return peaks.select(np.arange(likely_count(peaks, threshold, easing)))
