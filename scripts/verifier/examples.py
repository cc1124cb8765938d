"""The peaks that a GNANet finds in labelled pictures, each marked as a head or not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from headcount.inference.backend import Backend
from headcount.inference.night import brightened_picture
from headcount_models.data.composites import with_reflection
from headcount_models.data.crops import random_crop, random_pictures
from headcount_models.data.labels import LabelledSet, Labels
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.peaks import Peaks
from headcount_models.metrics.points import outside
from headcount_models.patches import Picture
from headcount_models.verifier import haze_of, patches_of

_CROP_PX = 384
_HEAD_SIZES_PX = (5.0, 16.0, 80.0)
_PER_CROP = 5
# A peak is a head within the first of these many head sizes, and surely none past the second.
_CLAIM, _CLEAR = 0.7, 0.9
_MIN_REACH_PX = 10.0
_REFLECTED_SHARE, _CLEAR_ENOUGH = 0.2, 1.2
_SIZE_JITTER, _PLACE_JITTER = 0.1, 0.05


def judged(
    finder: Backend[Any], picture: Picture, labels: Labels
) -> tuple[Peaks, NDArray[np.bool_]]:
    """Give the peaks of which the labels leave no doubt, and whether each is a head."""
    peaks = finder.locate([finder.encode(picture)] * 3, picture.shape[1::-1], MIN_SCORE)
    sizes = np.where(np.isnan(labels.size), peaks.size[:, None], labels.size)
    gaps = cdist(peaks.xy, labels.xy) / sizes.clip(_MIN_REACH_PX)
    gain = np.where(gaps <= _CLAIM, peaks.score[:, None] + _CLAIM - gaps, 0)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    is_head = np.isin(np.arange(len(peaks)), rows[gain[rows, columns] > 0])
    known = is_head | (outside(peaks.xy, labels.ignore) & (gaps > _CLEAR).all(1))
    return peaks.select(known), is_head[known]


def examples(
    finder: Backend[Any],
    sets: Sequence[LabelledSet],
    shares: Sequence[float],
    rng: np.random.Generator,
) -> Iterator[tuple[Picture, bool]]:
    """Yield patches without end. Those that GNANet has wrong come most often."""
    odds = np.divide(shares, sum(shares))
    while True:
        source, behind = random_pictures(sets, odds, 2, rng)
        harsh = rng.random() < 0.5
        crop = random_crop(source, _CROP_PX, rng, harsh=harsh, head_sizes_px=_HEAD_SIZES_PX)
        if rng.random() < _REFLECTED_SHARE:
            wall = with_reflection(random_crop(behind, _CROP_PX, rng, still=True), crop.centre, rng)
            # Nothing tells a reflection from a person in a picture that is faint all over.
            crop = wall if haze_of(wall.centre) < _CLEAR_ENOUGH else crop
        picture = brightened_picture(crop.centre)
        peaks, is_head = judged(finder, picture, crop.labels)
        wrong = abs(peaks.score - is_head)
        chosen = np.flatnonzero(rng.random(len(peaks)) < 0.3 + 1.5 * wrong + 0.3 * is_head)
        chosen = rng.permutation(chosen)[:_PER_CROP]
        patches = patches_of(picture, _jittered(peaks.select(chosen), rng))
        yield from zip(patches, is_head[chosen], strict=True)


def _jittered(peaks: Peaks, rng: np.random.Generator) -> Peaks:
    xy = peaks.xy + peaks.size[:, None] * rng.normal(0, _PLACE_JITTER, peaks.xy.shape)
    return replace(peaks, xy=xy, size=peaks.size * np.exp(rng.normal(0, _SIZE_JITTER, len(peaks))))
