"""The one way in which a source's pictures leave, as its `privacy` setting allows."""

import cv2
import numpy as np

from headcount.ingest.frames import Picture
from headcount.pipeline import Analysed
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

# A head's patch reaches this many of its sizes from its centre, and keeps so many colours a side.
_REACH_SIZES, _HEAD_CELLS = 0.9, 3
# Where nobody was looked for, the picture's longer side keeps this many.
_PICTURE_CELLS = 32


class NoPicturesError(HeadcountError):
    pass


def picture_of(analysed: Analysed, settings: AnalysisSettings) -> Picture:
    """Give a result's picture in RGB. `settings` are those of now, which may be stricter."""
    require_pictures(settings)
    picture = analysed.source.render()
    if settings.privacy == "blur":
        _blur_unsearched(picture, analysed)
        people, weak = analysed.people, analysed.weak
        xy, sizes = np.vstack([people.head, weak.xy]), np.hstack([people.size, weak.size])
        reach = _REACH_SIZES * sizes[:, None]
        boxes = np.hstack([np.floor(xy - reach), np.ceil(xy + reach)]).clip(0).astype(int)
        for left, top, right, bottom in boxes:
            if (patch := picture[top:bottom, left:right]).size:
                patch[:] = _coarse(patch, _HEAD_CELLS)
    return picture


def require_pictures(settings: AnalysisSettings) -> None:
    if settings.privacy == "no_pictures":
        raise NoPicturesError("privacy: this camera lets no picture leave")


def _blur_unsearched(picture: Picture, analysed: Analysed) -> None:
    """Heads are unknown outside the crop, under masks, and all over a crush."""
    settings, size = analysed.settings, analysed.source.display.size
    searched = np.zeros(picture.shape[:2], np.uint8)
    if analysed.result["counter"] == "points":
        left, top, right, bottom = np.multiply(settings.crop or (0, 0, 1, 1), size * 2).astype(int)
        searched[top:bottom, left:right] = 1
    for mask in settings.masks:
        cv2.fillPoly(searched, [np.rint(np.multiply(mask.points, size)).astype(np.int32)], [0])
    if not searched.all():
        np.copyto(picture, _coarse(picture, _PICTURE_CELLS), where=searched[..., None] == 0)


def _coarse(picture: Picture, cells: int) -> Picture:
    height, width = picture.shape[:2]
    few = [max(1, round(cells * side / max(height, width))) for side in (width, height)]
    small = cv2.resize(picture, few, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (width, height)), np.uint8)
