"""What tracked people look like. Vectors live in memory, no longer than their tracks."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections
from headcount_models.patches import Embed, Picture, cut

Vector = NDArray[np.float32]

# The body's box, and how far its centre is below the head's, in head sizes.
_BODY = np.array([3.2, 7.6])
_BODY_BELOW = 3.1
# A new embedding weighs at least this much in a track's mean.
_MIN_WEIGHT = 0.2


class Appearance(NamedTuple):
    """The mean of `samples` vectors, at length 1."""

    vector: Vector
    samples: int
    taken_s: float

    def joined(self, vector: Vector, now_s: float) -> "Appearance":
        mean = self.vector + max(_MIN_WEIGHT, 1 / (self.samples + 1)) * (vector - self.vector)
        return Appearance(mean / np.linalg.norm(mean), self.samples + 1, now_s)


def body_crop(
    picture: Picture, xy: NDArray[np.float64], size: float, to: tuple[int, int]
) -> Picture:
    return cut(picture, (xy[0], xy[1] + _BODY_BELOW * size), _BODY * size, to)


def body_in_view(picture: Picture, xy: NDArray[np.float64], size: float) -> bool:
    """Tell whether the picture shows someone at least down to the knees."""
    return bool(xy[1] + 0.7 * _BODY[1] * size <= len(picture))


def in_the_clear(found: Detections, index: int) -> bool:
    """Tell whether no nearer person, one whose feet are lower, covers this one's body."""
    (x, y), size = found.xy.T, found.size
    feet = y + (_BODY_BELOW + _BODY[1] / 2) * size
    beside = abs(x - x[index]) > 0.2 * _BODY[0] * (size + size[index])
    below = y > y[index] + _BODY[1] / 2 * size[index]
    return bool((beside | below | (feet <= feet[index]) | ~found.counted).all())


class BodyCrops:
    """One frame's body crops. Each is embedded once, and no more than `budget` are."""

    def __init__(
        self, embed: Embed, size: tuple[int, int], picture: Picture, heads: Detections, budget: int
    ) -> None:
        self._embed, self._size, self._picture, self._heads = embed, size, picture, heads
        self._budget = budget
        self.vectors: dict[int, Vector] = {}

    def take(self, wanted: Iterable[int], *, spare: int = 0) -> None:
        """Add the vectors of the first of these heads, keeping `spare` of the budget back."""
        chosen: dict[int, None] = {}
        heads, room = self._heads, self._budget - spare - len(self.vectors)
        for index in wanted if room > 0 else ():
            if index not in self.vectors:
                chosen[index] = None
            if len(chosen) == room:
                break
        if chosen:
            crops = [
                body_crop(self._picture, heads.xy[i], heads.size[i], self._size) for i in chosen
            ]
            self.vectors |= zip(chosen, self._embed(np.stack(crops)), strict=True)


class Appearances(dict[int, Appearance]):
    """By track id."""

    def learn(self, track: int, vector: Vector, now_s: float) -> None:
        known = self.get(track)
        self[track] = known.joined(vector, now_s) if known else Appearance(vector, 1, now_s)

    def similarity(self, tracks: Iterable[int], vector: Vector) -> list[float]:
        """Give the cosine with each track, or NaN if that has no embedding."""
        return [float(self[each].vector @ vector) if each in self else np.nan for each in tracks]

    def keep(self, tracks: Collection[int]) -> None:
        for track in [each for each in self if each not in tracks]:
            del self[track]
