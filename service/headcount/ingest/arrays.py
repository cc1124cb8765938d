"""Takes pictures that a Python program already holds as a recording."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from headcount.ingest.frames import Decoded, Display, check_pixels
from headcount_models.errors import HeadcountError

_WANTED = "must be a NumPy array of uint8 with the shape (height, width, 3), in RGB"


def array_frames(pictures: Iterable[object], fps: float) -> Iterator[Decoded]:
    """Each picture is copied, so its owner may fill the same array again."""
    for position, picture in enumerate(pictures):
        if not isinstance(picture, np.ndarray):
            raise _refusal(position, f"is of the type {type(picture).__name__}")
        if picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
            raise _refusal(position, f"has the shape {picture.shape}")
        if picture.dtype != np.uint8:
            raise _refusal(position, f"has the dtype {picture.dtype}")
        height, width = picture.shape[:2]
        check_pixels(width, height)
        stored = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        yield Decoded(stored, Display(width, height), position / fps, position)


def _refusal(position: int, fault: str) -> HeadcountError:
    return HeadcountError(f"source: picture {position} {fault}, and {_WANTED}")
