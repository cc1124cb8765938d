"""Takes a small copy of the picture now and then: how bright it is, and what moves in it."""

from collections import deque

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from headcount.ingest.frames import Picture
from headcount.pipeline import Analysed
from headcount.placement.upright import Cutout

_SMALL_PX = 192
_EVERY_S, _KEPT_LIGHTS = 2.0, 30
# Once there are enough cutouts, a new one is needed only now and then.
_KEPT_CUTOUTS, _SETTLED_EVERY_S = 8, 120.0
_CUTOUT_PX, _LARGEST_BODY_PX = 320, 200
_MOVED_LEVELS, _MIN_BODY_CELLS = 15, 12
# More than this is a change of the light, or of the camera's aim.
_MAX_MOVED_SHARE = 0.6


class Thumbnails:
    def __init__(self) -> None:
        self._lights: deque[float] = deque(maxlen=_KEPT_LIGHTS)
        self.cutouts: deque[Cutout] = deque(maxlen=_KEPT_CUTOUTS)
        self._due_s = self._cutout_due_s = 0.0
        self._before: Picture | None = None
        self._reformatter = VideoReformatter()

    @property
    def light(self) -> float | None:
        """The level, of 255, that 95% of the analysed picture stayed under in the last minute."""
        return float(np.median(self._lights)) if self._lights else None

    def note(self, analysed: Analysed, now_s: float) -> None:
        if now_s < self._due_s:
            return
        self._due_s = now_s + _EVERY_S
        scale = _SMALL_PX / max(analysed.source.display.size)
        small = _cropped(analysed, scale, self._reformatter)
        grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
        self._lights.append(float(np.percentile(grey, 95)))
        before, self._before = self._before, grey
        if before is not None and now_s >= self._cutout_due_s:
            moved = (cv2.absdiff(before, grey) > _MOVED_LEVELS).astype(np.uint8)
            if moved.mean() <= _MAX_MOVED_SHARE and (cutout := _cutout(analysed, moved, scale)):
                self.cutouts.append(cutout)
                if len(self.cutouts) == _KEPT_CUTOUTS:
                    self._cutout_due_s = now_s + _SETTLED_EVERY_S


def _cropped(analysed: Analysed, scale: float, reformatter: VideoReformatter) -> Picture:
    display = analysed.source.display
    width, height = (max(1, round(side * scale)) for side in display.size)
    whole = display.render(analysed.source.stored, (width, height), reformatter)
    crop = np.multiply(analysed.settings.crop or (0, 0, 1, 1), (width, height) * 2)
    left, top, right, bottom = crop.astype(int)
    return np.ascontiguousarray(whole[top : bottom + 1, left : right + 1])


def _cutout(analysed: Analysed, moved: NDArray[np.uint8], moved_scale: float) -> Cutout | None:
    """Cut out the surroundings of the largest thing that has moved."""
    _, _, boxes, centres = cv2.connectedComponentsWithStats(moved)
    areas = boxes[1:, cv2.CC_STAT_AREA]
    if not len(areas) or areas.max() < _MIN_BODY_CELLS:
        return None
    largest = 1 + int(areas.argmax())
    body_px = boxes[largest, 2:4].max() / moved_scale
    scale = min(
        analysed.settings.seen_scale(analysed.source.display.size), _LARGEST_BODY_PX / body_px
    )
    picture = _cropped(analysed, scale, VideoReformatter())
    size = picture.shape[1::-1]
    centre = centres[largest] / moved.shape[::-1] * size
    left, top = np.minimum(centre - _CUTOUT_PX / 2, np.subtract(size, _CUTOUT_PX)).clip(0)
    window = np.s_[int(top) : int(top) + _CUTOUT_PX, int(left) : int(left) + _CUTOUT_PX]
    enlarged = cv2.resize(moved, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Cutout(picture[window], enlarged[window] > 0)
