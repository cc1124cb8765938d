"""What one frame shows, as it passes from the detector through the tracker to the analytics."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headcount_models.gnanet.config import USUAL_FOOT
from headcount_models.gnanet.peaks import Heads

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Detections(Heads):
    """Parallel arrays, with a row for each head, weak peak and carried track.

    Attributes:
        foot: (n, 2) where each person stands.
        counted: Whether the row is a head. The others are too weak, or are carried by ACSiam.
        track: The id that the tracker gave, or 0.
        origin: (n, 2) where a track's path began, in the frame in which it gets its id. It is NaN
            in other frames, and for a track that goes on along an earlier path.
        still: Whether the track stands in one place.
    """

    foot: Floats
    counted: NDArray[np.bool_]
    track: NDArray[np.int64]
    origin: Floats
    still: NDArray[np.bool_]

    @classmethod
    def of(cls, peaks: Heads, counted: ArrayLike = True, foot: Floats | None = None) -> Self:
        """Start rows with no tracks. Without `foot`, everyone is taken to stand upright."""
        count = len(peaks)
        return cls(
            peaks.xy,
            peaks.score,
            peaks.size,
            peaks.xy + peaks.size[:, None] * USUAL_FOOT if foot is None else foot,
            counted=np.full(count, counted, bool),
            track=np.zeros(count, np.int64),
            origin=np.full((count, 2), np.nan),
            still=np.zeros(count, bool),
        )

    @property
    def heads(self) -> Self:
        return self.select(self.counted)

    @property
    def people(self) -> Self:
        """The heads, and the tracks that are carried without one."""
        return self.select(self.counted | (self.track > 0))

    @property
    def ids(self) -> list[int | None]:
        return [track or None for track in self.track.tolist()]

    def at(self, anchor: str) -> Floats:
        return self.foot if anchor == "foot" else self.xy

    def join(self, other: Self) -> Self:
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, columns))

    def placed(self, corner: ArrayLike, scale: ArrayLike) -> Self:
        """Give the rows in a picture where this one lies at `corner`, enlarged by `scale`."""
        xy, foot, origin = (
            each * np.asarray(scale) + np.asarray(corner)
            for each in (self.xy, self.foot, self.origin)
        )
        size = self.size * np.asarray(scale).mean()
        return replace(self, xy=xy, size=size, foot=foot, origin=origin)
