"""Deinterlacing: removes the combs that two fields leave on whatever moved between them.

Recorders often store such pictures as progressive, so each is judged by its looks and not its flag.
"""

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.uint8]

# No standard has interlaced pictures of other heights.
_HEIGHTS = range(200, 1153)
_SAMPLED_COLUMNS, _MIN_COMBS = 96, 4
# A comb is so many rows in a run, each lighter or darker than both neighbours by so many levels.
# A clear one shows that a picture is interlaced, and fainter ones are then mended too.
_CLEAR_COMB, _FAINT_COMB = (10, 8), (3, 4)
_MARGIN = np.ones((13, 9), np.uint8)


def deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """Keep only the top field where there are combs. A frame without any comes back as it is."""
    is_video = frame.format.name.startswith(("yuv", "nv", "gray"))
    if frame.height not in _HEIGHTS or not is_video or frame.format.components[0].bits != 8:
        return frame
    luma = _rows(frame.planes[0])[:, : frame.width]
    sample = np.ascontiguousarray(luma[:, :: max(frame.width // _SAMPLED_COLUMNS, 1)])
    if np.count_nonzero(_combs(sample, *_CLEAR_COMB)) < _MIN_COMBS:
        return frame
    combed = cv2.dilate(_combs(luma, *_FAINT_COMB), _MARGIN)
    # The decoder predicts later pictures from this one, so it must stay as it is.
    mended = av.VideoFrame(frame.width, frame.height, frame.format.name)
    mended.colorspace, mended.color_range = frame.colorspace, frame.color_range
    for number, (old, new) in enumerate(zip(frame.planes, mended.planes, strict=True)):
        width = old.width * (2 if number and frame.format.name.startswith("nv") else 1)
        source, target = _rows(old)[:, :width], _rows(new)[:, :width]
        target[:] = source
        between = cv2.addWeighted(source[:-2:2], 0.5, source[2::2], 0.5, 0)
        mask = cv2.resize(combed, between.shape[::-1], interpolation=cv2.INTER_NEAREST)
        np.copyto(target[1:-1:2], between, where=mask > 0)
    return mended


def _rows(plane: av.video.plane.VideoPlane) -> Plane:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)


def _combs(luma: Plane, rows: int, levels: int) -> Plane:
    above, row, below = luma[:-2], luma[1:-1], luma[2:]
    lighter = cv2.subtract(row, cv2.max(above, below))
    darker = cv2.subtract(cv2.min(above, below), row)
    # The rows of one field resemble each other, as those of noise do not.
    teeth = cv2.subtract(cv2.max(lighter, darker), cv2.absdiff(above, below))
    return np.asarray(
        cv2.erode(teeth, np.ones((rows, 1), np.uint8), borderValue=0) >= levels, np.uint8
    )
