"""Weighs the teacher's evidence: DINOv2's peaks, DETR's bodies and the neighbouring frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from headcount_models.data.labels import Labels
from headcount_models.gnanet.config import USUAL_FOOT
from headcount_models.gnanet.peaks import Peaks, distinct

Floats = NDArray[np.float64]

MIN_SCORE = 0.005
# Training takes a score over the first for a head, and ignores the place of one over the second.
SURE, DOUBTFUL = 0.7, 0.2
_MIN_BODY_SCORE, _SURE_ALONE = 0.3, 0.9
# What a sure body adds to the log-odds of its head, and what a head without one loses.
_BODY_GAIN, _LONE_LOSS = 3.0, 1.5
# A head's size as a share of its body's longer side.
_HEAD_SHARES = (0.09, 0.7)
_SAME_HEAD = 0.6
# How far a head goes from one frame to the next, in head sizes.
_STEP_SIZES = 2.0
_EDGE_PX = 3


class Bodies(NamedTuple):
    """People's boxes as (n, 4) left, top, right and bottom, with (n,) scores."""

    boxes: Floats
    score: Floats


def joined(parts: Sequence[Peaks]) -> Peaks:
    """Give the peaks strongest first, and only the strongest of those on one head."""
    names = "xy", "score", "size", "merged"
    peaks = Peaks(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))
    peaks = peaks.strongest_first()
    return peaks.select(distinct(peaks.xy, _SAME_HEAD * peaks.size))


def with_bodies(peaks: Peaks, bodies: Bodies, size: tuple[int, int]) -> Peaks:
    """Let each body vouch for the one peak that suits it best, and give that peak its feet.

    From straight above and in a crowd, DETR sees few bodies. So a peak without one loses only as
    far as DETR has found the bodies of the picture's sure peaks.
    """
    boxes, sureness = (each[bodies.score >= _MIN_BODY_SCORE] for each in bodies)
    fit = _fit(peaks, boxes) * sureness
    heads, paired = linear_sum_assignment(fit * np.sqrt(peaks.score[:, None]), maximize=True)
    heads, paired = (each[fit[heads, paired] > 0] for each in (heads, paired))
    sure = peaks.score > _SURE_ALONE
    loss = _LONE_LOSS * (1 + sure[heads].sum()) / (1 + sure.sum())
    change = np.full(len(peaks), -loss)
    change[heads] += (_BODY_GAIN + loss) * fit[heads, paired] * sureness[paired]

    foot, boxes = peaks.xy + peaks.size[:, None] * USUAL_FOOT, boxes[paired]
    whole = (boxes[:, 3] < size[1] - _EDGE_PX) & (boxes[:, 3] - boxes[:, 1] > 4 * peaks.size[heads])
    foot[heads[whole]] = np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]])[whole]
    return replace(peaks, score=expit(logit(peaks.score) + change), foot=foot).strongest_first()


def along_tracks(before: Peaks, centre: Peaks, after: Peaks) -> Peaks:
    """Give each peak the middle one of its scores in the three frames.

    So a head that dips for a frame is kept, and a flicker is not. A sure head loses little, as
    it may have just come into view.
    """
    scores = np.stack([_followed(centre, before), centre.score, _followed(centre, after)])
    return replace(centre, score=(np.median(scores, 0) + centre.score) / 2).strongest_first()


def labels_of(peaks: Peaks, bodies: Bodies) -> Labels:
    """Give the sure heads, and as regions to ignore the doubtful peaks and headless bodies."""
    sure = peaks.select(peaks.score >= SURE)
    doubts = peaks.select((peaks.score >= DOUBTFUL) & (peaks.score < SURE))
    around = np.hstack([doubts.xy - doubts.size[:, None], doubts.xy + doubts.size[:, None]])
    boxes = bodies.boxes[bodies.score >= SURE]
    headless = boxes[~(_fit(sure, boxes) > 0.5).any(0)]
    feet = None
    if sure.foot is not None:
        guessed = abs(sure.foot - sure.xy - sure.size[:, None] * USUAL_FOOT).max(1) < 1e-6
        feet = np.where(guessed[:, None], np.nan, sure.foot)
    return Labels(sure.xy, sure.size, np.vstack([around, headless]), feet=feet)


def _fit(peaks: Peaks, boxes: Floats) -> Floats:
    """Say from 0 to 1 how well each peak suits each body, by its size and its depth in the box."""
    extent, xy, size = boxes[:, 2:] - boxes[:, :2], peaks.xy[:, None], peaks.size[:, None]
    inside = (abs(xy - boxes[:, :2] - extent / 2) < extent / 2 + size[..., None] / 8).all(2)
    share = size / extent.max(1).clip(1)
    of_size = np.exp(-((np.log(share / share.clip(*_HEAD_SHARES)) / 0.3) ** 2))
    depth = (xy[..., 1] - boxes[:, 1]) / size
    # Seen from above, or bent over, a person's head may be anywhere in the box.
    of_depth = 0.3 + 0.7 * np.exp(-(((depth - 0.9).clip(0) / 0.7) ** 2))
    fit: Floats = inside * of_size * of_depth
    return fit


def _followed(peaks: Peaks, other: Peaks) -> Floats:
    """Give the score that each peak has in another frame, or 0."""
    gaps = cdist(peaks.xy, other.xy) / peaks.size[:, None] / _STEP_SIZES
    gain = (1 - gaps).clip(0) * np.sqrt(peaks.score[:, None] * other.score)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    scores = np.zeros(len(peaks))
    scores[rows] = other.score[columns] * (gain[rows, columns] > 0)
    return scores
