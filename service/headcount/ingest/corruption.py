"""Tells by its looks that an HEVC key frame had wrong bytes, which the decoder rarely notices."""

from collections import deque

import av
import numpy as np
from av.video.reformatter import VideoReformatter

_BLOCKS = 32, 24
_CHANGE_LEVELS = 16
_MIN_GARBLED_SHARE = 0.1
_MIN_ROW_SHARE = 0.6
_TIMES_THE_MOTION = 4


class CorruptionDetector:
    """A test of key frames against the pictures before them.

    A picture is decoded from the top, so it is right down to the wrong byte and noise below.
    A change of light also changes the top, a cut in a looping clip moves people but no whole row,
    and a crowd moved as much in the step before.
    """

    def __init__(self) -> None:
        self._before: deque[av.VideoFrame] = deque(maxlen=2)
        self._reformatter = VideoReformatter()

    def note_sound(self, picture: av.VideoFrame) -> None:
        self._before.append(picture)

    def forget(self) -> None:
        self._before.clear()

    def is_garbled(self, key: av.VideoFrame) -> bool:
        if [(each.width, each.height) for each in self._before] != [(key.width, key.height)] * 2:
            return False
        blocks = [
            self._reformatter.reformat(each, *_BLOCKS, "rgb24", interpolation="AREA", threads=1)
            for each in (*self._before, key)
        ]
        steps = np.diff(np.array([each.to_ndarray() for each in blocks], np.int16), axis=0)
        moved, changed = np.abs(steps).max(-1) > _CHANGE_LEVELS
        least = max(_MIN_GARBLED_SHARE, _TIMES_THE_MOTION * moved.mean())
        across = changed.mean(1).max() > _MIN_ROW_SHARE
        return bool(changed.mean() > least and across and not changed[0, : _BLOCKS[0] // 4].any())
