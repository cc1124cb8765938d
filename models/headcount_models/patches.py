"""Cuts patches of a fixed size out of pictures."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
# Takes (n, height, width, 3) RGB patches to their features. Several threads may call it at once.
Embed = Callable[[NDArray[np.uint8]], NDArray[np.float32]]

_GREY = 114


def resized(picture: Picture, size: tuple[int, int]) -> Picture:
    shrinks = picture.shape[0] >= 2 * size[1]
    how = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=how), np.uint8)


def halved(picture: Picture) -> Picture:
    """Give the means of 2×2 pixels. OpenCV does this several times faster than other factors."""
    height, width = picture.shape[:2]
    return np.asarray(cv2.resize(picture, (width // 2, height // 2)), np.uint8)


def cut(
    picture: Picture,
    centre: Sequence[float] | NDArray[np.float64],
    span: Sequence[float] | NDArray[np.float64],
    size: tuple[int, int],
) -> Picture:
    """Give the region of (width, height) `span` at `size`. What lies outside the picture is grey.

    Time and memory go by `size` alone, however large the region is.
    """
    # Sampling twice as finely and then averaging keeps a large region from aliasing.
    fine = 2 if span[1] > 1.5 * size[1] else 1
    steps = np.divide(span, size) / fine
    first = np.subtract(centre, np.divide(span, 2)) + steps / 2 - 0.5
    patch = cv2.warpAffine(
        picture,
        np.column_stack([np.diag(steps), first]),
        (fine * size[0], fine * size[1]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=[_GREY] * 3,
    )
    return resized(np.asarray(patch, np.uint8), size)


def similarity(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float64]:
    """Give the cosine between two sets of features, patch by patch."""
    one, other = (each.reshape(len(each), -1).astype(float) for each in (first, second))
    lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    cosines: NDArray[np.float64] = (one * other).sum(1) / (lengths + 1e-12)
    return cosines
