"""Enlarges a camera's small picture while its heads are too small for the network."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount.ingest.frames import Frame

WANTED_AREA_PX = 480 * 360
_MIN_FACTOR, _MAX_FACTOR = 1.15, 1.5
# Enlarging begins under the first usual size, and ends over the second. Beside large heads, it
# would turn hands and shoulders into people.
_SMALL_PX, _LARGE_PX = 16.0, 20.0
_MIN_HEADS, _KEPT_HEADS = 3, 200


class Enlarger:
    """Until a source's heads have been seen, they are taken to be small."""

    def __init__(self, area_px: int) -> None:
        self._area_px, self._wanted = area_px, True
        self._sizes_px: deque[float] = deque(maxlen=_KEPT_HEADS)

    def factor(self, displayed: Sequence[int]) -> float:
        """The whole picture's area decides, so that a crop still saves time."""
        factor = min(math.sqrt(self._area_px / math.prod(displayed)), _MAX_FACTOR)
        if factor < _MIN_FACTOR:
            return 1.0
        if len(self._sizes_px) >= _MIN_HEADS:
            usual_px = statistics.median(self._sizes_px)
            self._wanted = usual_px < (_LARGE_PX if self._wanted else _SMALL_PX)
        return factor if self._wanted else 1.0

    def applied(self, frame: Frame) -> Frame:
        if (factor := self.factor(frame.source.display.size)) == 1:
            return frame
        size = frame.picture.shape[1::-1]
        larger = [round(factor * side) for side in size]
        picture = cv2.resize(frame.picture, larger, interpolation=cv2.INTER_CUBIC).view(np.uint8)
        scale = tuple(np.divide(size, larger) * frame.scale)
        return replace(frame, picture=picture, scale=scale, unenlarged=frame.picture)

    def note(self, sizes_px: NDArray[np.float64]) -> None:
        """Take the sizes of a frame's heads, in displayed pixels."""
        self._sizes_px.extend(sizes_px.tolist())
