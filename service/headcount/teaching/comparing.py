"""Compares two models on frames that neither has learnt from, and says if the gain is clear."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.evaluation.predictions import Case, of_model
from headcount.inference.backend import Model
from headcount.settings.camera import LARGEST_SIDE, AnalysisSettings
from headcount.store.taught import AuditComparison, FrameScore, Gain
from headcount_models.data.labels import FrameRef, LabelledPicture, read_rgb
from headcount_models.metrics.points import match, outside, within_radius

# A click is less exact than a labeller's box.
REACH_SIZES, _MIN_REACH_PX = 0.7, 8.0
# In standard deviations. Chance alone gives a clear gain once in twenty times, and less proof
# than that is enough to refuse a model.
_CLEAR_LEAD, _SUSPECT_LEAD = 1.645, -1.0
_MAX_MISTAKES_LEFT = 0.9


class Scored(NamedTuple):
    """A model's heads in each frame, in fractions, and its (frames, 3) right, false and missed."""

    model: str
    heads: list[list[list[float]]]
    counts: NDArray[np.int64]

    @property
    def mistakes(self) -> NDArray[np.int64]:
        return np.asarray(self.counts[:, 1:].sum(1))

    @property
    def total(self) -> FrameScore:
        right, false, missed = self.counts.sum(0).tolist()
        mae = round(float(abs(self.counts[:, 1] - self.counts[:, 2]).mean()), 3)
        return FrameScore(model=self.model, mae=mae, right=right, false=false, missed=missed)


def scored(
    model: Model, pictures: Sequence[LabelledPicture], head_size: float, threshold: float | None
) -> Scored:
    """Find the heads as `eval` does, in pictures that keep their size.

    `head_size` is a fraction of the width. A `threshold` overrules the model's own.
    """
    cases = [Case(FrameRef(None, at), each.labels, each) for at, each in enumerate(pictures)]
    settings, found, counts = AnalysisSettings(max_side=LARGEST_SIDE, threshold=threshold), [], []
    for each, heads in zip(pictures, of_model(cases, model, settings), strict=True):
        (height, width, _), labels = read_rgb(each.path).shape, each.labels
        sizes = np.nan_to_num(labels.size, nan=head_size * width)
        reach_px = np.maximum(REACH_SIZES * sizes, _MIN_REACH_PX)
        right = match(within_radius(heads.xy, labels.xy, reach_px)) >= 0
        false = ~right & outside(heads.xy, labels.ignore)
        counts.append((right.sum(), false.sum(), len(labels.xy) - right.sum()))
        found.append((heads.xy / (width, height)).round(5).tolist())
    return Scored(model.name, found, np.array(counts))


def lead(old: NDArray[np.int64], new: NDArray[np.int64]) -> float:
    """Give how many fewer mistakes the new model makes, in standard deviations.

    Those are of a test that swaps the two models at random in each frame.
    """
    return float((old - new).sum() / max(np.linalg.norm(old - new), 1))


def gain_of(
    frames: Sequence[Scored], dark: Sequence[Scored], audit: AuditComparison | None = None
) -> Gain:
    """`frames` holds the old model's and the new one's. So does `dark`, unless it is empty."""
    old, new = (each.mistakes for each in frames)
    if audit and audit.new.false + audit.new.missed > audit.old.false + audit.old.missed:
        return "loss"
    in_the_dark = lead(*(each.mistakes for each in dark)) if dark else 0
    if lead(old, new) < _SUSPECT_LEAD or in_the_dark < -_CLEAR_LEAD:
        return "loss"
    is_clear = lead(old, new) >= _CLEAR_LEAD and new.sum() <= _MAX_MISTAKES_LEFT * old.sum()
    return "clear" if is_clear and in_the_dark >= _SUSPECT_LEAD else "unclear"
