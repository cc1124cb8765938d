"""Chooses how small a camera's picture may be analysed, from the sizes of its heads."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

_FACTORS = (0.25, 0.35, 0.5, 0.7)
# A head of this size is found as surely as a larger one.
_ENOUGH_HEAD_PX = 24.0
_MIN_SIDE_PX = 160
# Both count only frames with heads, so an empty scene keeps its zoom.
_MIN_FRAMES, _KEPT_FRAMES = 10, 300


class Zoom:
    def __init__(self) -> None:
        self._smallest_px: deque[float] = deque(maxlen=_KEPT_FRAMES)

    def factor(self, shape: tuple[int, ...]) -> float:
        """Give the factor, of at most 1, for a picture of this shape."""
        if len(self._smallest_px) < _MIN_FRAMES:
            return 1.0
        least = max(_ENOUGH_HEAD_PX / min(self._smallest_px), _MIN_SIDE_PX / min(shape[:2]))
        return next((factor for factor in _FACTORS if factor >= least), 1.0)

    def note(self, sizes_px: NDArray[np.float64]) -> None:
        """Take the sizes of a frame's heads, in pixels of the full picture."""
        if len(sizes_px):
            self._smallest_px.append(float(sizes_px.min()))
