"""Counts a doubtful peak that has walked, or that was a sure head a moment ago.

The threshold for a lone peak is high, as most doubtful ones are things. But things stay put, and a
head's score dips when its owner turns or looks down. This does not ask the tracker, so that no
setting of the tracker can change the count.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from headcount.detections import Detections
from headcount_models.gnanet.counting import SURE_SCORE

# A peak that has been doubtful and still for longer is judged by its score alone.
_HOLD_S = 3.0
_MAX_STEP_S = 1.0
# Among so many sure heads, the doubtful ones already add up in the count.
_CROWD = 20
# In head sizes: how far a still head's peak may wander, and how far a runner goes in a second.
_JITTER, _SPEED = 0.5, 10.0


class Steadier:
    """Takes one source's frames in order."""

    def __init__(self) -> None:
        self._xy, self._proven_s, self._last_s = np.empty((0, 2)), np.empty(0), -np.inf

    def steadied(self, found: Detections, pts_s: float, least_score: float) -> Detections:
        """Give `found` with more peaks counted, but none that scores under `least_score`."""
        step_s, self._last_s = pts_s - self._last_s, pts_s
        rows = np.flatnonzero(found.score >= least_score)
        xy, sure = found.xy[rows], found.score[rows] > SURE_SCORE
        proven_s, counted = np.where(sure, pts_s, -np.inf), found.counted.copy()
        if 0 < step_s <= _MAX_STEP_S and sure.sum() < _CROWD:
            gaps = cdist(xy, self._xy) / found.size[rows, None]
            gaps[gaps > _JITTER + _SPEED * step_s] = np.inf
            # The strongest choose first, so that a shoulder cannot take the place of its head.
            for index, to_earlier in enumerate(gaps):
                if np.isfinite(to_earlier).any():
                    earlier = to_earlier.argmin()
                    moved = to_earlier[earlier] > _JITTER
                    proven_s[index] = pts_s if moved or sure[index] else self._proven_s[earlier]
                    counted[rows[index]] |= pts_s - proven_s[index] < _HOLD_S
                    gaps[:, earlier] = np.inf
        self._xy, self._proven_s = xy, proven_s
        return replace(found, counted=counted)
