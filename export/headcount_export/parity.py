"""Checks that exported graphs give the heads that torch gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from headcount_models.data.labels import LabelledPicture
from headcount_models.gnanet.counting import MIN_SCORE, likely_heads
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.running import Runner, encode_clip
from headcount_models.metrics.points import Score, within_radius


@dataclass(frozen=True)
class Parity:
    """How near one runtime is to another.

    Attributes:
        map_error: The largest difference in any value of the maps.
        agreement: F1 of the one's heads against the other's, within half a head's size.
        heads: How many heads the reference found.
    """

    map_error: float
    agreement: float
    heads: int


def compare(
    reference: Runner[Any],
    other: Runner[Any],
    pictures: Sequence[LabelledPicture],
    threshold: float,
    easing: float = 0.0,
) -> Parity:
    errors, score = [], Score()
    for picture in pictures:
        clip, size = encode_clip(reference, picture)
        expected, found = reference.maps(clip), other.maps(encode_clip(other, picture)[0])
        errors.append(np.abs(expected - found).max())
        wanted, heads = (
            likely_heads(find_heads(maps, size, MIN_SCORE), threshold, easing)
            for maps in (expected, found)
        )
        score = score.add(within_radius(heads.xy, wanted.xy, wanted.size / 2))
    return Parity(float(np.max(errors)), score.f1, score.labelled)
