"""A decoded frame's planes as arrays, to be worked on before the dearer conversion to RGB."""

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.uint8]


def has_byte_planes(frame: av.VideoFrame) -> bool:
    kind = frame.format
    is_video = kind.name.startswith(("yuv", "nv", "gray"))
    return is_video and kind.components[0].bits == 8


def planes_of(frame: av.VideoFrame) -> list[Plane]:
    """Give views of the luma and the colours. The two colours of NV12 are one plane's channels."""
    planes = []
    for number, plane in enumerate(frame.planes):
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        if number and frame.format.name.startswith("nv"):
            planes.append(rows[:, : 2 * plane.width].reshape(plane.height, -1, 2))
        else:
            planes.append(rows[:, : plane.width])
    return planes


def blank_like(frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
    blank = av.VideoFrame(*size, frame.format.name)
    blank.colorspace, blank.color_range = frame.colorspace, frame.color_range
    return blank


def scaled(frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
    small = blank_like(frame, size)
    for source, target in zip(planes_of(frame), planes_of(small), strict=True):
        cv2.resize(source, target.shape[1::-1], target)
    return small
