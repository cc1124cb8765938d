"""What the frames before and after one say of it: who was walking there, and whose track broke."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.pipeline import Analysed
from headcount_models.gnanet.peaks import Heads

_REACH_FRAMES, _REACH_S = 3, 1.5
# A track is sure if it was seen so often within reach, and has walked so many head sizes.
_MIN_SIGHTINGS, _MIN_TRAVEL = 3, 0.7
# It is carried on for this long beyond its first and its last sighting.
_BEYOND_S = 0.45


@dataclass(frozen=True)
class Sightings(Heads):
    """The model's peaks, and with a score of 0 the places where a sure track must have been.

    Attributes:
        track_score: The mean score of the row's sure track over the frames within reach, or 0.
    """

    track_score: NDArray[np.float64]


class Seen(NamedTuple):
    """A frame in hindsight. A still has no time."""

    analysed: Analysed
    sightings: Sightings
    at_s: float | None

    @property
    def doubt(self) -> float:
        """How many heads the model can be expected to judge wrongly. A broken track is one."""
        scores, missed = self.sightings.score, self.sightings.score == 0
        return float(np.minimum(scores, 1 - scores).sum() + self.sightings.track_score @ missed)


class Hindsight:
    """Holds each frame back until a few more have come."""

    def __init__(self, *, still: bool = False) -> None:
        self._still, self._waiting = still, 0
        self._recent: deque[Analysed] = deque(maxlen=1 if still else 2 * _REACH_FRAMES + 1)

    def push(self, analysed: Analysed) -> Iterator[Seen]:
        self._recent.append(analysed)
        self._waiting += 1
        return self.flush(0 if self._still else _REACH_FRAMES)

    def flush(self, keep: int = 0) -> Iterator[Seen]:
        while self._waiting > keep:
            source = (analysed := self._recent[-self._waiting]).source
            self._waiting -= 1
            at_s = source.pts_s if source.arrival_s is None else source.arrival_s
            yield Seen(analysed, _sightings(analysed, self._recent), None if self._still else at_s)


def _sightings(centre: Analysed, recent: Sequence[Analysed]) -> Sightings:
    now_s, paths = centre.source.pts_s, defaultdict[int, list[NDArray[np.float64]]](list)
    around = [each for each in recent if abs(each.source.pts_s - now_s) <= _REACH_S]
    for each in around:
        tracked = each.detections.select(each.detections.track > 0)
        times = np.full(len(tracked), each.source.pts_s - now_s)
        rows = np.column_stack([times, tracked.xy, tracked.size, tracked.score])
        for track, row in zip(tracked.track.tolist(), rows, strict=True):
            paths[track].append(row)

    found = centre.detections
    table = np.column_stack([found.xy, found.size, found.score, np.zeros(len(found))])
    bridged = []
    for track, path in ((track, np.array(rows)) for track, rows in paths.items()):
        times, xy, size = path[:, 0], path[:, 1:3], path[:, 3].mean()
        if len(set(times)) < _MIN_SIGHTINGS or np.linalg.norm(xy[-1] - xy[0]) < _MIN_TRAVEL * size:
            continue
        track_score = path[:, 4].sum() / len(around)
        if (own := found.track == track).any():
            table[own, 4] = track_score
        elif abs(times).min() <= _BEYOND_S or times.min() < 0 < times.max():
            nearest = np.argsort(abs(times))[:_MIN_SIGHTINGS]
            place = np.polyfit(times[nearest], xy[nearest], 1)[1]
            bridged.append([*place, size, 0, track_score])
    table = np.vstack([table, *bridged])
    return Sightings(table[:, :2], table[:, 3], table[:, 2], table[:, 4])
