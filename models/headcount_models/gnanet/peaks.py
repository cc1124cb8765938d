"""Reads heads out of the network's maps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import expit, logit

from headcount_models.gnanet.config import MAP_STRIDE_PX, SIZE_UNIT_PX

if TYPE_CHECKING:
    from torch import Tensor

ArrayT = TypeVar("ArrayT", NDArray[np.float64], "Tensor")
Indices = NDArray[np.intp]

_MIN_HEAT = 0.1
_HEAT_GAIN = 2.5
_HEAT_BIAS = 1.5
# Two peaks nearer than this share of the stronger one's size are one head.
_SAME_HEAD = 0.4
# A large head's peaks scatter further, so each pixel past this size adds a little more.
_LARGE_HEAD_PX = 24.0
_SAME_LARGE_HEAD = 0.3
_SIZE_RANGE_PX = (3.0, 400.0)


@dataclass(frozen=True)
class Heads:
    """Parallel arrays: `xy` is (n, 2); `score` and `size` are (n,)."""

    xy: NDArray[np.float64]
    score: NDArray[np.float64]
    size: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.score)

    def select(self, which: NDArray[np.bool_] | Indices) -> Self:
        return type(self)(self.xy[which], self.score[which], self.size[which])


def sizes_px(log_sizes: NDArray[np.floating]) -> NDArray[np.float64]:
    """Turn values of the size map into pixels."""
    sizes: NDArray[np.float64] = SIZE_UNIT_PX * np.exp(log_sizes.astype(np.float64))
    return sizes.clip(*_SIZE_RANGE_PX)


def score_logits(heat: ArrayT, correction: ArrayT) -> ArrayT:
    """Give the log-odds that a peak is a head.

    Heat alone ranks peaks well within a scene, but stays low on tiny heads, whose exact place is
    uncertain. The learnt correction lets one threshold serve all scenes.
    """
    return _HEAT_GAIN * heat + _HEAT_BIAS + correction


def find_heads(maps: NDArray[np.float32], size: tuple[int, int], threshold: float) -> Heads:
    """Take the peaks that score at least `threshold`, strongest first.

    Args:
        maps: As the network gives them: `MAPS` of them, or the paper preset's one.
        size: (width, height) of the picture before padding.
        threshold: Lowest score kept, between 0 and 1.
    """
    peaks = _plain_peaks(maps[0], size, threshold) if len(maps) == 1 else find_peaks(maps, size)[0]
    order = np.argsort(-peaks.score, kind="stable")
    return peaks.select(order[peaks.score[order] >= threshold])


def find_peaks(maps: NDArray[np.float32], size: tuple[int, int]) -> tuple[Heads, Indices]:
    """Give the distinct maxima of the heat, hottest first, and their cells as (2, n)."""
    width, height = size
    heat = maps[0, : -(-height // MAP_STRIDE_PX), : -(-width // MAP_STRIDE_PX)]
    rows, columns = _maxima(heat, logit(_MIN_HEAT))
    values = maps[:, rows, columns].astype(np.float64)
    sizes = sizes_px(values[3])
    xy = (np.stack([columns, rows], 1) + 0.5) * MAP_STRIDE_PX + values[1:3].T * sizes[:, None]
    peaks = Heads(xy.clip(0, size), expit(score_logits(values[0], values[4])), sizes)
    radii = _SAME_HEAD * sizes + _SAME_LARGE_HEAD * (sizes - _LARGE_HEAD_PX).clip(0)
    distinct = _distinct(peaks.xy, radii.clip(1.5 * MAP_STRIDE_PX))
    return peaks.select(distinct), np.stack([rows, columns])[:, distinct]


def _plain_peaks(logits: NDArray[np.float32], size: tuple[int, int], threshold: float) -> Heads:
    """Read the paper's map as RAZNet does: maxima of its 3×3 mean. It tells no size."""
    width, height = size
    mean = np.asarray(cv2.blur(expit(logits[:height, :width]), (3, 3)), np.float32)
    rows, columns = _maxima(mean, threshold)
    xy = np.stack([columns, rows], 1).astype(np.float64) + 0.5
    peaks = Heads(xy, mean[rows, columns].astype(np.float64), np.full(len(xy), SIZE_UNIT_PX))
    return peaks.select(_distinct(xy, np.full(len(xy), 1.5)))


def _maxima(values: NDArray[np.float32], floor: float) -> tuple[Indices, Indices]:
    """Give the rows and columns of the local maxima, highest first."""
    highest_nearby = cv2.dilate(values, np.ones((3, 3), np.uint8))
    cells = np.flatnonzero((values >= highest_nearby) & (values >= floor))
    return np.divmod(cells[np.argsort(-values.flat[cells], kind="stable")], values.shape[1])


def _distinct(xy: NDArray[np.float64], radii: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the peaks that no stronger one covers. This also breaks ties on a plateau."""
    keep = np.ones(len(xy), bool)
    for stronger, covered in enumerate(KDTree(xy).query_ball_point(xy, radii)):
        if keep[stronger] and len(covered) > 1:
            keep[[index for index in covered if index > stronger]] = False
    return keep
