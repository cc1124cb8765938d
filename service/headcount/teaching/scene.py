"""Tells whether a camera still shows the scene of its picked frames."""

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount.pipeline import Analysed
from headcount.render.stored import stored_frame
from headcount.teaching.frames import FrameSet
from headcount.teaching.picking import THUMBNAIL, thumbnail_of

_SAME_SCENE = 0.5
# A crowd or a van may hide the scene for a while.
_UNLIKE_CHECKS = 30


class Scene:
    """The edges of the frames. Light changes those far less than it changes the pixels."""

    def __init__(self, frames: FrameSet) -> None:
        pictures = (stored_frame(frames.files, number) for number in frames.picked)
        small = (cv2.resize(each, THUMBNAIL, interpolation=cv2.INTER_AREA) for each in pictures)
        self._edges, self._unlike = [_edges(np.mean(each, 2)) for each in small], 0

    def has_changed(self, analysed: Analysed) -> bool:
        """Call it about once a minute. Half an hour that is like no frame makes a change."""
        now = _edges(thumbnail_of(analysed))
        is_known = any(now @ each >= _SAME_SCENE for each in self._edges)
        self._unlike = 0 if is_known else self._unlike + 1
        return self._unlike >= _UNLIKE_CHECKS


def _edges(grey: NDArray[np.float64]) -> NDArray[np.float64]:
    slopes = np.ravel(np.gradient(grey))
    softened = np.sign(slopes) * np.sqrt(abs(slopes))
    return np.asarray(softened / max(np.linalg.norm(softened), 1e-6))
