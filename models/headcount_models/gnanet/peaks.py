"""Reads heads out of the network's maps."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import expit

from headcount_models.gnanet.config import (
    FOOT_STEP_SIZES,
    MAP_STRIDE_PX,
    MAPS,
    SIZE_UNIT_PX,
    USUAL_FOOT,
)
from headcount_models.gnanet.maxima import MIN_HEAT_LOGIT, Maxima

if TYPE_CHECKING:
    from torch import Tensor

ArrayT = TypeVar("ArrayT", NDArray[np.float64], "Tensor")
Indices = NDArray[np.intp]

_HEAT_GAIN = 2.5
_HEAT_BIAS = 1.5
# Two peaks nearer than this share of the stronger one's size are one head.
_SAME_HEAD = 0.4
# A large head's peaks scatter further, so each pixel past this size adds a little more.
_LARGE_HEAD_PX = 24.0
_SAME_LARGE_HEAD = 0.3
_SIZE_RANGE_PX = (3.0, 400.0)
_MAX_LOG_MERGED = 1.5
# For these, building a tree takes longer than comparing every pair.
_FEW_PEAKS = 200


@dataclass(frozen=True)
class Heads:
    """Parallel arrays: `xy` is (n, 2); `score` and `size` are (n,)."""

    xy: NDArray[np.float64]
    score: NDArray[np.float64]
    size: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.score)

    def select(self, which: NDArray[np.bool_] | Indices) -> Self:
        columns = {name: each[which] for name, each in vars(self).items() if each is not None}
        return type(self)(**columns)

    def strongest_first(self) -> Self:
        return self.select(np.argsort(-self.score, kind="stable"))


@dataclass(frozen=True)
class Peaks(Heads):
    """Possible heads.

    Attributes:
        merged: How many more, with no peak of their own, lie beside each.
        foot: (n, 2) where each person stands, if the model says so.
    """

    merged: NDArray[np.float64]
    foot: NDArray[np.float64] | None = None

    def scaled(self, scale: NDArray[np.float64]) -> Self:
        """Give them in a picture that is larger by these factors for x and y."""
        foot = None if self.foot is None else self.foot * scale
        return replace(self, xy=self.xy * scale, size=self.size * scale.mean(), foot=foot)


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


def find_heads(maps: NDArray[np.float32], size: tuple[int, int], threshold: float) -> Peaks:
    """Take the peaks that score at least `threshold`, strongest first.

    Args:
        maps: As the network gives them: `MAPS` of them, or the paper preset's one.
        size: (width, height) of the picture before padding.
        threshold: Lowest score kept, between 0 and 1.
    """
    return heads_at(_find_maxima(maps, size, threshold), size, threshold)


def heads_at(maxima: Maxima, size: tuple[int, int], threshold: float) -> Peaks:
    """Finish `find_heads`, from maxima that were found wherever the maps are."""
    peaks = _distinct_peaks(maxima, size)[0]
    order = np.argsort(-peaks.score, kind="stable")
    return peaks.select(order[peaks.score[order] >= threshold])


def find_peaks(maps: NDArray[np.float32], size: tuple[int, int]) -> tuple[Peaks, Indices]:
    """Give the distinct maxima of the heat, hottest first, and their cells as (2, n)."""
    return _distinct_peaks(_find_maxima(maps, size, 0), size)


def _find_maxima(maps: NDArray[np.float32], size: tuple[int, int], threshold: float) -> Maxima:
    width, height = size
    if len(maps) == 1:
        # The paper's map is read as RAZNet reads it: by the maxima of its 3×3 mean.
        mean = cv2.blur(expit(maps[0, :height, :width]), (3, 3))
        maps, floor = np.asarray(mean, np.float32)[None], threshold
    else:
        maps = maps[:, : -(-height // MAP_STRIDE_PX), : -(-width // MAP_STRIDE_PX)]
        floor = MIN_HEAT_LOGIT
    # Rows with no heat are left out. Two that meet by that have a cold one kept between them.
    warm = np.convolve(maps[0].max(1) >= floor, (1, 1, 1))[1:-1]
    kept = np.flatnonzero(warm) if warm.any() else np.zeros(1, np.intp)
    heat = maps[0, kept]
    highest = (heat >= cv2.dilate(heat, np.ones((3, 3), np.uint8))) & (heat >= floor)
    rows, columns = np.divmod(np.flatnonzero(highest), heat.shape[1])
    rows = kept[rows]
    return Maxima(np.stack([rows, columns]), maps[:, rows, columns])


def _distinct_peaks(maxima: Maxima, size: tuple[int, int]) -> tuple[Peaks, Indices]:
    order = np.argsort(-maxima.values[0], kind="stable")
    cells, values = maxima.cells[:, order], maxima.values[:, order].astype(np.float64)
    centres = cells[::-1].T.astype(np.float64) + 0.5
    if len(values) == 1:
        # The paper's map tells no size.
        peaks = Peaks(centres, values[0], np.full(len(order), SIZE_UNIT_PX), np.zeros(len(order)))
        radii = np.full(len(order), 1.5)
    else:
        sizes = sizes_px(values[3])
        xy = (centres * MAP_STRIDE_PX + values[1:3].T * sizes[:, None]).clip(0, size)
        scores = expit(score_logits(values[0], values[4]))
        foot = None
        if len(values) > MAPS:
            foot = xy + (values[MAPS:].T * FOOT_STEP_SIZES + USUAL_FOOT) * sizes[:, None]
        peaks = Peaks(xy, scores, sizes, np.exp(values[5].clip(None, _MAX_LOG_MERGED)), foot)
        radii = _SAME_HEAD * sizes + _SAME_LARGE_HEAD * (sizes - _LARGE_HEAD_PX).clip(0)
        radii = radii.clip(1.5 * MAP_STRIDE_PX)
    kept = distinct(peaks.xy, radii)
    return peaks.select(kept), cells[:, kept]


def distinct(xy: NDArray[np.float64], radii: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the peaks that no stronger one covers. This also breaks ties on a plateau."""
    keep = np.ones(len(xy), bool)
    if len(xy) <= _FEW_PEAKS:
        covers = np.triu(cdist(xy, xy) <= radii[:, None], 1)
        for stronger in np.flatnonzero(covers.any(1)).tolist():
            if keep[stronger]:
                keep &= ~covers[stronger]
        return keep
    for stronger, covered in enumerate(KDTree(xy).query_ball_point(xy, radii)):
        if keep[stronger] and len(covered) > 1:
            keep[[index for index in covered if index > stronger]] = False
    return keep
