"""The one way in which a source's pictures leave, as its `privacy` setting allows."""

import cv2
import numpy as np

from headcount.analytics.cover import head_boxes
from headcount.ingest.frames import Picture
from headcount.pipeline import Analysed
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

# At most this many colours are left across a head's patch, the widest thing that moves, and the
# picture's longer side.
_HEAD_CELLS, _BODY_CELLS, _PICTURE_CELLS = 3, 5, 32


class NoPicturesError(HeadcountError):
    pass


def picture_of(analysed: Analysed, settings: AnalysisSettings) -> Picture:
    """Give a result's picture in RGB. `settings` are those of now, which may be stricter."""
    require_pictures(settings)
    picture = analysed.source.render()
    if settings.privacy == "blur":
        _blur_unknown(picture, analysed)
        found = analysed.detections
        for left, top, right, bottom in head_boxes(found.xy, found.size):
            if (patch := picture[top:bottom, left:right]).size:
                patch[:] = _coarse(patch, _HEAD_CELLS)
    return picture


def blurred_whole(picture: Picture) -> Picture:
    """Blur a picture in which nobody knows where the people are."""
    return _coarse(picture, _PICTURE_CELLS)


def require_pictures(settings: AnalysisSettings) -> None:
    if settings.privacy == "no_pictures":
        raise NoPicturesError("privacy: this camera lets no picture leave")


def _blur_unknown(picture: Picture, analysed: Analysed) -> None:
    """Heads may have been missed under the cover, outside the crop, under masks and in a crush."""
    settings, cover, size = analysed.settings, analysed.cover, analysed.source.display.size
    unknown, cells = np.ones(picture.shape[:2], np.uint8), _PICTURE_CELLS
    left, top, right, bottom = np.multiply(settings.crop or (0, 0, 1, 1), size * 2).astype(int)
    searched = unknown[top:bottom, left:right]
    if cover is not None and analysed.result["counter"] == "points" and searched.size:
        marks = cover.astype(np.uint8)
        searched[:] = cv2.resize(marks, searched.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        # Someone near the lens has a large face, which needs larger cells to be hidden.
        thickness = 2 * cv2.distanceTransform(np.pad(marks, 1), cv2.DIST_L2, 3).max()
        thickness_px = max(thickness * len(searched) / len(marks), 1)
        cells = min(cells, round(_BODY_CELLS * max(size) / thickness_px))
    for mask in settings.masks:
        cv2.fillPoly(unknown, [np.rint(np.multiply(mask.points, size)).astype(np.int32)], [1])
    if unknown.any():
        np.copyto(picture, _coarse(picture, cells), where=unknown[..., None] > 0)


def _coarse(picture: Picture, cells: int) -> Picture:
    height, width = picture.shape[:2]
    few = [max(1, round(cells * side / max(height, width))) for side in (width, height)]
    small = cv2.resize(picture, few, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (width, height)), np.uint8)
