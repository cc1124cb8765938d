"""Deinterlacing: removes the combs that two fields leave on whatever moved between them.

Recorders often store such pictures as progressive, so each is judged by its looks and not its flag.
"""

import av
import cv2
import numpy as np

from headcount.ingest.planes import Plane, blank_like, has_byte_planes, planes_of

# No standard has interlaced pictures of other heights.
_HEIGHTS = range(200, 1153)
_SAMPLED_COLUMNS, _MIN_COMBS = 96, 4
# A comb is so many rows in a run, each lighter or darker than both neighbours by so many levels.
# A clear one shows that a picture is interlaced, and fainter ones are then mended too.
_CLEAR_COMB, _FAINT_COMB = (10, 8), (3, 4)
_MARGIN = np.ones((13, 9), np.uint8)


def deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """Keep only the top field where there are combs. A frame without any comes back as it is."""
    if frame.height not in _HEIGHTS or not has_byte_planes(frame):
        return frame
    luma = planes_of(frame)[0]
    sample = np.ascontiguousarray(luma[:, :: max(frame.width // _SAMPLED_COLUMNS, 1)])
    if np.count_nonzero(_combs(sample, *_CLEAR_COMB)) < _MIN_COMBS:
        return frame
    combed = cv2.dilate(_combs(luma, *_FAINT_COMB), _MARGIN)
    # The decoder predicts later pictures from this one, so it must stay as it is.
    mended = blank_like(frame, (frame.width, frame.height))
    for planes in zip(planes_of(frame), planes_of(mended), strict=True):
        source, target = (each.reshape(len(each), -1) for each in planes)
        target[:] = source
        between = cv2.addWeighted(source[:-2:2], 0.5, source[2::2], 0.5, 0)
        mask = cv2.resize(combed, between.shape[::-1], interpolation=cv2.INTER_NEAREST)
        np.copyto(target[1:-1:2], between, where=mask > 0)
    return mended


def _combs(luma: Plane, rows: int, levels: int) -> Plane:
    above, row, below = luma[:-2], luma[1:-1], luma[2:]
    lighter = cv2.subtract(row, cv2.max(above, below))
    darker = cv2.subtract(cv2.min(above, below), row)
    # The rows of one field resemble each other, as those of noise do not.
    teeth = cv2.subtract(cv2.max(lighter, darker), cv2.absdiff(above, below))
    return np.asarray(
        cv2.erode(teeth, np.ones((rows, 1), np.uint8), borderValue=0) >= levels, np.uint8
    )
