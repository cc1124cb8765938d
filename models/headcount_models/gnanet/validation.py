"""Scores a network on held-out pictures, and picks the one threshold for all scenes."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.gnanet.counting import MIN_SCORE, likely_count
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.running import FeaturesT, Runner, encode_clip
from headcount_models.metrics.points import Score, outside, point_in_box, within_radius

# Pairs of a threshold and its easing.
_CUTS = [
    (percent / 100, easing / 100)
    for easing in range(0, 41, 5)
    for percent in range(20 + easing, 91, 2 if easing else 1)
]
# With few heads to go by, many thresholds tie. This pulls the choice towards a usual one.
_USUAL_THRESHOLD = 0.45
_PULL_HEADS = 20
_MIN_RADIUS_PX = 8.0
# Among few people, an error in the count is the same error that F1 has weighed already.
_COUNT_WEIGHT, _FEW_HEADS = 1.5, 3


def validate(runner: Runner[FeaturesT], sets: Sequence[LabelledSet]) -> dict[str, float]:
    """Give `threshold` and `easing`, their `quality`, and each set's MAE and F1 with them."""
    scores = {each.name: _sweep(runner, each.validation) for each in sets if each.validation}
    quality = np.mean([[_quality(score) for score in sweep] for sweep in scores.values()], 0)
    heads = 1 + sum(sweep[0].labelled for sweep in scores.values())
    pull = _PULL_HEADS / heads * (np.subtract(_CUTS, (_USUAL_THRESHOLD, 0)) ** 2).sum(1)
    best = int((quality - pull).argmax())
    figures = {
        "threshold": _CUTS[best][0],
        "easing": _CUTS[best][1],
        "quality": float(quality[best]),
    }
    for name, sweep in scores.items():
        figures |= {f"{name} MAE": sweep[best].mae, f"{name} F1": sweep[best].f1}
    return figures


def _quality(score: Score) -> float:
    if not score.labelled:
        return 1 / (1 + score.mae)
    return score.f1 - _COUNT_WEIGHT * score.mae / (score.labelled / score.pictures + _FEW_HEADS)


def _sweep(runner: Runner[FeaturesT], pictures: Sequence[LabelledPicture]) -> list[Score]:
    totals = np.zeros((len(_CUTS), len(astuple(Score()))), np.int64)
    for picture in pictures:
        clip, size = encode_clip(runner, picture)
        heads = find_heads(runner.maps(clip), size, MIN_SCORE)
        heads = heads.select(outside(heads.xy, picture.labels.ignore))
        radius = np.fmax(picture.labels.size / 2, _MIN_RADIUS_PX)
        allowed = within_radius(heads.xy, picture.labels.xy, radius)
        if picture.labels.bodies is not None:
            allowed = point_in_box(heads.xy, picture.labels.bodies)
        counts = [likely_count(heads, *cut) for cut in _CUTS]
        alone = {count: astuple(Score().add(allowed[:count])) for count in set(counts)}
        totals = totals + np.array([alone[count] for count in counts])
    return [Score(*row) for row in totals.tolist()]
