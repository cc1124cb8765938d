"""Scores a network on held-out pictures, and picks the one threshold for all scenes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from headcount_models.data.labels import LabelledPicture, LabelledSet, read_rgb
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import find_heads
from headcount_models.metrics.points import Score, within_radius

# Takes one padded picture for a still, or three for a clip, and gives the maps.
Predictor = Callable[[Sequence[NDArray[np.uint8]]], NDArray[np.float32]]

_THRESHOLDS = [percent / 100 for percent in range(25, 66)]
_MIN_RADIUS_PX = 8.0


def validate(predict: Predictor, sets: Sequence[LabelledSet]) -> dict[str, float]:
    """Give `threshold`, its `quality` (higher is better), and each set's MAE and F1 there."""
    scores = {each.name: _sweep(predict, each.validation) for each in sets if each.validation}
    quality = np.mean([[_quality(score) for score in sweep] for sweep in scores.values()], 0)
    best = int(quality.argmax())
    figures = {"threshold": _THRESHOLDS[best], "quality": float(quality[best])}
    for name, sweep in scores.items():
        figures |= {f"{name} MAE": sweep[best].mae, f"{name} F1": sweep[best].f1}
    return figures


def _quality(score: Score) -> float:
    return score.f1 - 0.5 * score.count_error / max(score.labelled, 1)


def _sweep(predict: Predictor, pictures: Sequence[LabelledPicture]) -> list[Score]:
    scores = [Score()] * len(_THRESHOLDS)
    for picture in pictures:
        frames = [read_rgb(picture.path)]
        height, width = frames[0].shape[:2]
        if picture.neighbours:
            before, after = map(read_rgb, picture.neighbours)
            frames = [before, *frames, after]
        maps = predict([pad(frame) for frame in frames])
        heads = find_heads(maps, (width, height), _THRESHOLDS[0])
        radius = np.fmax(picture.labels.size / 2, _MIN_RADIUS_PX)
        allowed = within_radius(heads.xy, picture.labels.xy, radius)
        scores = [
            score.add(allowed[heads.score >= threshold])
            for score, threshold in zip(scores, _THRESHOLDS, strict=True)
        ]
    return scores
