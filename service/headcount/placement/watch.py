"""Gathers what the placement check needs to know of one camera, frame by frame."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from headcount.pipeline import Analysed
from headcount.placement.paths import WINDOW_S, Path, Paths, paths_of
from headcount.placement.spots import Spots
from headcount.placement.thumbnails import Thumbnails
from headcount.placement.upright import Cutout
from headcount.settings.camera import AnalysisSettings, Stage, settings_up_to
from headcount_models.gnanet.counting import SURE_SCORE

_KEPT_STEPS, _KEPT_FRAMES, _MAX_WALKS = 100, 200, 300
# A longer step between frames, or one back, is a new connection.
_MAX_STEP_S = 30.0
# What was seen under other values of these says nothing of the camera as it is now.
_VIEW = settings_up_to(Stage.DETECTION)


@dataclass(frozen=True)
class Seen:
    """Places and sizes are in pixels of the displayed picture, which has the `size`.

    Attributes:
        scale: The factor from it to the picture that the model gets.
        step_s: The usual time from one analysed frame to the next.
        head_sizes: The median of each recent frame that had heads.
        untracked: The share of those frames' heads that had no track.
        doubtful: The share of them that the model was not sure of.
        sightings, light, cutouts, spots: See `Paths`, `Thumbnails` and `Spots`.
    """

    size: tuple[int, int]
    scale: float
    now_s: float
    step_s: float
    sightings: bytes
    head_sizes: list[float]
    untracked: float
    doubtful: float
    light: float | None
    cutouts: list[Cutout]
    spots: NDArray[np.void]

    @property
    def watched_s(self) -> float:
        return min(self.now_s, WINDOW_S)

    @cached_property
    def walks(self) -> list[Path]:
        """The newest paths of those who did not stay in one place."""
        paths = paths_of(self.sightings, self.now_s)
        return list(islice((path for path in paths if path.walks), _MAX_WALKS))


def _view_of(settings: AnalysisSettings) -> list[object]:
    return [getattr(settings, name) for name in _VIEW]


class Watch:
    """It goes by the frames' own times, and holds about two megabytes at most."""

    def __init__(self) -> None:
        self._view: tuple[object, ...] = ()
        self._start((0, 0), 1.0)

    def _start(self, size: tuple[int, int], scale: float) -> None:
        self._size, self._scale, self._pts_s, self._now_s = size, scale, np.nan, 0.0
        self._paths, self._thumbnails, self._spots = Paths(), Thumbnails(), Spots()
        self._steps_s: deque[float] = deque(maxlen=_KEPT_STEPS)
        # For each frame with heads: its time, a usual size, all, the untracked and the doubtful.
        self._heads: deque[tuple[float, ...]] = deque(maxlen=_KEPT_FRAMES)

    def note(self, analysed: Analysed) -> None:
        source, found, settings = analysed.source, analysed.detections, analysed.settings
        view = source.display.size, analysed.result["model"], _view_of(settings)
        if view != self._view:
            self._view = view
            self._start(source.display.size, analysed.settings.seen_scale(source.display.size))
        step_s, self._pts_s = source.pts_s - self._pts_s, source.pts_s
        if 0 < step_s <= _MAX_STEP_S:
            self._steps_s.append(step_s)
            self._now_s += step_s
        else:
            self._now_s += 0.001
        if len(sizes := found.size[found.counted]):
            untracked = np.count_nonzero(found.track[found.counted] == 0)
            doubtful = np.count_nonzero(found.score[found.counted] <= SURE_SCORE)
            usual = float(np.sort(sizes)[len(sizes) // 2])
            self._heads.append((self._now_s, usual, len(sizes), int(untracked), int(doubtful)))
        self._paths.note(found, self._now_s)
        self._thumbnails.note(analysed, self._now_s)
        self._spots.note(found, self._now_s)

    def seen(self, settings: AnalysisSettings) -> Seen | None:
        """Give None if no frame has come under these settings yet."""
        if self._view[-1:] != (_view_of(settings),):
            return None
        recent = [each for each in self._heads if each[0] >= self._now_s - WINDOW_S]
        _, sizes, heads, untracked, doubtful = np.reshape(recent, (-1, 5)).T
        return Seen(
            self._size,
            self._scale,
            self._now_s,
            float(np.median(self._steps_s)) if self._steps_s else 0.0,
            self._paths.sightings(),
            sizes.tolist(),
            float(untracked.sum() / max(heads.sum(), 1)),
            float(doubtful.sum() / max(heads.sum(), 1)),
            self._thumbnails.light,
            list(self._thumbnails.cutouts),
            self._spots.still(),
        )
