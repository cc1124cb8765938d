"""Tells whether a picture lies on its side, by turning cutouts of it until people stand upright.

A model may find no head at all in a picture that is turned, or find them just as well. In both
cases only the right turn gives heads that have a moving body below them. From steeply above, little
of a body shows, so there a turn is right if the model finds far more with it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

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
# Or it must show so many more sure heads, so many times as many, and more in most cutouts.
_MIN_MORE_HEADS, _MIN_TIMES, _MOST = 4, 1.6, 0.75
_TURNS = 90, 180, 270


class Found(NamedTuple):
    """`heads` is the sum of the peaks' squared scores, in which a weak one counts for little."""

    upright: int
    heads: float


class Cutout:
    """A part of a picture, and which of its pixels have moved. Both are kept compressed."""

    def __init__(self, picture: Picture, moved: NDArray[np.bool_]) -> None:
        self._jpeg, self._moved = jpeg(picture, 90), np.packbits(moved, axis=1)
        self._found: dict[int, Found] = {}

    def found(self, model: Model, turn: int) -> Found:
        """Count the people after a clockwise turn by so many degrees."""
        if turn not in self._found:
            stored = cv2.imdecode(np.frombuffer(self._jpeg, np.uint8), cv2.IMREAD_COLOR)
            picture = np.asarray(stored, np.uint8)[..., ::-1]
            moved = np.unpackbits(self._moved, axis=1, count=picture.shape[1])
            picture, moved = (np.rot90(each, -turn // 90).copy() for each in (picture, moved))
            clip, (height, width) = [model.backend.encode(picture)] * 3, moved.shape
            peaks = model.backend.locate(clip, (width, height), MIN_SCORE)
            heads = likely_heads(peaks, model.threshold, model.easing)
            upright = sum(
                _has_body(moved, xy, size) for xy, size in zip(heads.xy, heads.size, strict=True)
            )
            self._found[turn] = Found(upright, float(peaks.score @ peaks.score))
        return self._found[turn]


def needed_turn(cutouts: Sequence[Cutout], model: Model) -> int:
    """Give the clockwise turn in degrees, or 0."""
    people = Counter({0: sum(each.found(model, 0).upright for each in cutouts)})
    if people[0] >= max(len(cutouts), _MIN_PEOPLE):
        return 0
    for turn in _TURNS:
        people[turn] = sum(each.found(model, turn).upright for each in cutouts)
    (best, most), (_, second) = people.most_common(2)
    if most >= max(_MIN_PEOPLE, _MIN_LEAD * second):
        return best
    heads = {t: np.array([each.found(model, t).heads for each in cutouts]) for t in (0, *_TURNS)}
    now, turned = heads[0], heads[best := max(_TURNS, key=lambda turn: heads[turn].sum())]
    is_more = turned.sum() >= max(now.sum() + _MIN_MORE_HEADS, _MIN_TIMES * now.sum())
    return best if is_more and np.mean(turned > now) >= _MOST else 0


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
