"""Where the people of a frame are, by their heads and by their feet."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from headcount.analytics.geometry import Floats
from headcount_models.gnanet.peaks import Heads

# From a head's centre to the floor, in head sizes: the median on the training sequences.
HEIGHT_SIZES = 6.9
# A head's size jitters, and its feet seven times as much, so a track's size is smoothed.
_SMOOTHING_S = 0.8
_FORGET_AFTER_S = 5.0


class People(NamedTuple):
    """The heads found, and after them the carried tracks, in pixels.

    `born` has, for each track that got its id in this frame, where its head was first seen.
    """

    tracks: Sequence[int | None]
    head: Floats
    foot: Floats
    size: Floats
    born: Mapping[int, Floats] = MappingProxyType({})

    def at(self, anchor: str) -> Floats:
        return self.foot if anchor == "foot" else self.head


class Placer:
    """Estimates feet: straight below the head, by a number of its sizes."""

    def __init__(self) -> None:
        self._sizes: dict[int | None, tuple[float, float]] = {}

    def place(
        self, heads: Heads, ids: Sequence[int | None], carried: Mapping[int, Floats], pts_s: float
    ) -> People:
        known = {t: each for t, each in self._sizes.items() if pts_s - each[1] < _FORGET_AFTER_S}
        held = [track for track in carried if track in known]
        found = heads.size.tolist()
        before = [known.get(track, (size, pts_s)) for track, size in zip(ids, found, strict=True)]
        sizes, seen_s = np.reshape(before, (-1, 2)).T
        sizes = sizes + (heads.size - sizes) * -np.expm1((seen_s - pts_s) / _SMOOTHING_S)
        now = zip(ids, sizes.tolist(), strict=True)
        self._sizes = known | {track: (size, pts_s) for track, size in now if track}

        size = np.concatenate([sizes, [known[track][0] for track in held]])
        head = np.concatenate([heads.xy, np.reshape([carried[track] for track in held], (-1, 2))])
        return People([*ids, *held], head, head + size[:, None] * (0, HEIGHT_SIZES), size)
