"""Tells whether a picture lies on its side, by turning cutouts of it until people stand upright.

A model may find no head at all in a picture that is turned, or find them just as well. In both
cases only the right turn gives heads that have a moving body below them. A steep view shows no such
bodies, so there the number of moving heads decides.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount.inference.backend import Model
from headcount.ingest.frames import Picture
from headcount.render.pictures import jpeg
from headcount_models.gnanet.counting import MIN_SCORE, likely_heads

# In head sizes from the head: where a standing person's trunk and legs are, and how wide.
_BODY_FROM, _BODY_TO, _BODY_HALF_WIDTH = 1.5, 5.0, 0.8
_MIN_MOVED_SHARE = 0.35
_DOWN, _OTHER_WAYS = (0, 1), ((1, 0), (0, -1), (-1, 0))
# The right turn must show so many people, and so many times those of any other.
_MIN_PEOPLE, _MIN_LEAD = 4, 3
# Or it must show so many moving heads, and so many times those of the picture as it is.
_MIN_HEADS, _MIN_GAIN = 6, 2


class Cutout:
    """A part of a picture, and which of its pixels have moved. Both are kept compressed."""

    def __init__(self, picture: Picture, moved: NDArray[np.bool_]) -> None:
        self._jpeg, self._moved = jpeg(picture, 90), np.packbits(moved, axis=1)
        self._found: dict[int, tuple[int, int]] = {}

    def found(self, model: Model, turn: int) -> tuple[int, int]:
        """Count the upright people and the moving heads, after a clockwise turn in degrees."""
        if turn not in self._found:
            stored = cv2.imdecode(np.frombuffer(self._jpeg, np.uint8), cv2.IMREAD_COLOR)
            picture = np.asarray(stored, np.uint8)[..., ::-1]
            moved = np.unpackbits(self._moved, axis=1, count=picture.shape[1])
            picture, moved = (np.rot90(each, -turn // 90).copy() for each in (picture, moved))
            clip, (height, width) = [model.backend.encode(picture)] * 3, moved.shape
            peaks = model.backend.locate(clip, (width, height), MIN_SCORE)
            heads = likely_heads(peaks, model.threshold, model.easing)
            bodies = map(partial(_has_body, moved), heads.xy, heads.size)
            columns, rows = heads.xy.astype(int).clip(0, (width - 1, height - 1)).T
            self._found[turn] = sum(bodies), int(moved[rows, columns].sum())
        return self._found[turn]


def needed_turn(cutouts: Sequence[Cutout], model: Model) -> int:
    """Give the clockwise turn in degrees, or 0. A view from straight above needs none."""
    people, heads = Counter[int](), Counter[int]()
    for turn in (0, 90, 180, 270):
        found = [each.found(model, turn) for each in cutouts]
        people[turn], heads[turn] = sum(n for n, _ in found), sum(n for _, n in found)
        if people[0] >= max(len(cutouts), _MIN_PEOPLE):
            return 0
    (best, most), (_, second) = people.most_common(2)
    if most >= max(_MIN_PEOPLE, _MIN_LEAD * second):
        return best
    ((best, most),) = heads.most_common(1)
    return best if most >= max(_MIN_HEADS, _MIN_GAIN * heads[0]) else 0


def _has_body(moved: NDArray[np.uint8], head: NDArray[np.float64], size: float) -> bool:
    elsewhere = max(_moved_share(moved, head, size, way) for way in _OTHER_WAYS)
    return _moved_share(moved, head, size, _DOWN) >= max(_MIN_MOVED_SHARE, 2 * elsewhere)


def _moved_share(
    moved: NDArray[np.uint8], head: NDArray[np.float64], size: float, way: tuple[int, int]
) -> float:
    """What lies outside the cutout counts as still."""
    aside = _BODY_HALF_WIDTH * np.flip(way)
    corners = head + size * (np.outer((_BODY_FROM, _BODY_TO), way) + np.array([-aside, aside]))
    low, high = np.floor(corners.min(0)).astype(int), np.ceil(corners.max(0)).astype(int)
    (left, top), (right, bottom) = low.clip(0), high.clip(0)
    return float(moved[top:bottom, left:right].sum() / (high - low).prod())
