"""Scores predictions against their labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headcount.evaluation.predictions import Case, Prediction
from headcount_models.data.labels import Floats
from headcount_models.errors import HeadcountError
from headcount_models.metrics.keypoints import KeypointScore
from headcount_models.metrics.points import Score, head_in_box, match, outside, within_radius

FORMAT_VERSION = 1
_WORST_FRAMES = 6


@dataclass(frozen=True)
class Outcome:
    """One frame's points. `found` marks the labelled ones matched, and `true` the predicted."""

    case: Case
    labelled: Floats
    predicted: Floats
    found: NDArray[np.bool_]
    true: NDArray[np.bool_]

    @property
    def mistakes(self) -> int:
        return int((~self.found).sum() + (~self.true).sum())


class Evaluation:
    """Heads are matched within `radius_px`; body boxes, by the head-in-box rule."""

    def __init__(self, radius_px: float) -> None:
        self._radius_px = radius_px
        self._score, self._keypoints = Score(), KeypointScore()
        self._by_bodies = False
        self._frames: list[dict[str, str | int]] = []
        self.worst: list[Outcome] = []

    def add(self, prediction: Prediction) -> None:
        case, xy, scores, count = prediction
        labels = case.labels
        if labels.bodies is None:
            counted = outside(xy, labels.ignore)
            xy, labelled = xy[counted], labels.xy[outside(labels.xy, labels.ignore)]
            allowed = within_radius(xy, labelled, self._radius_px)
            self._keypoints.add(xy, scores[counted], labelled)
        else:
            self._by_bodies = True
            labelled = labels.bodies[:, :2] + labels.bodies[:, 2:] * (0.5, 0.1)
            allowed = head_in_box(xy, labels.bodies)
        self._score = self._score.add(allowed, count)

        taken = match(allowed)
        found = np.isin(np.arange(len(labelled)), taken)
        counts = {"labelled": len(labelled), "predicted": len(xy) if count is None else count}
        self._frames.append({"name": case.title, **counts, "matched": int(found.sum())})
        outcome = Outcome(case, labelled, xy, found, taken >= 0)
        if outcome.mistakes:
            ranked = sorted([*self.worst, outcome], key=lambda each: -each.mistakes)
            self.worst = ranked[:_WORST_FRAMES]

    def figures(self, **subject: object) -> dict[str, Any]:
        """Give the JSON document. `subject` says what was scored."""
        score = self._score
        if not score.pictures:
            raise HeadcountError("none of the pictures can be scored")
        totals = ("pictures", "labelled", "predicted", "matched")
        ratios = ("mae", "rmse", "precision", "recall", "f1")
        return {
            "version": FORMAT_VERSION,
            **subject,
            "matching": "head-in-box" if self._by_bodies else "radius",
            "radius_px": None if self._by_bodies else self._radius_px,
            **{name: getattr(score, name) for name in totals},
            **{name: round(getattr(score, name), 4) for name in ratios},
            "keypoints": [
                {"sigma_px": sigma} | {name: round(float(v), 4) for name, v in values.items()}
                for sigma, values in self._keypoints.figures().items()
            ],
            "frames": self._frames,
        }
