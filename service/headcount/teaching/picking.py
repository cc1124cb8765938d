"""Picks frames which differ from each other, and in which the model is unsure or a track broke."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from headcount.auditing.recordings import address_digest
from headcount.inference.night import brightened_picture
from headcount.jobs.job import Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.pipeline import Analysed
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings, CameraSettings, Stage, settings_up_to
from headcount.store.pictures import GoneError
from headcount.teaching.frames import KIND, FrameSet
from headcount.teaching.hindsight import Hindsight, Seen

THUMBNAIL = (48, 36)
# Two frames are the same if no cell of their thumbnails differs by this much. Noise does not.
_SAME_LEVELS = 12
# Of the frames within a step, only the most doubtful is offered. A long watch takes long steps.
_STEPS, _MIN_STEP_S, _MAX_STEP_S = 4000, 0.15, 5.0


def start_picking(
    jobs: Jobs, camera: CameraSettings, most: int, seconds: float, *, by_itself: bool = False
) -> None:
    pictures, now_s = jobs.context.pictures, jobs.context.clock.wall_s()
    with jobs.admitting:
        if FrameSet.of(pictures, camera.id):
            raise ConflictError("this camera has frames already; delete them first")
        frames = FrameSet.begin(pictures.create(camera.id, KIND, now_s), camera)
        pick_more(jobs, camera, frames, most, seconds, by_itself=by_itself)


def view_of(camera: CameraSettings) -> str:
    """Give a text that changes when the model is given another picture."""
    framing = camera.model_dump_json(include=settings_up_to(Stage.FRAMING))
    return f"{address_digest(camera)} {framing} {[mask.points for mask in camera.masks]}"


def pick_more(
    jobs: Jobs,
    camera: CameraSettings,
    frames: FrameSet,
    most: int,
    seconds: float,
    *,
    by_itself: bool,
) -> None:
    """The frames that it has stay."""
    end_s, first = jobs.context.clock.wall_s() + seconds, max(frames.picked, default=-1) + 1
    arguments = {"most": most, "end_s": end_s, "seconds": seconds, "first": first}
    about = {"view": view_of(camera), "by_itself": by_itself}
    jobs.submit(picking, frames.files, Status(arguments=arguments | about))


@job_kind(KIND, Priority.LIVE, backlog=4)
def picking(job: Job) -> None:
    if not (frames := FrameSet.of(job.context.pictures, job.files.camera)):
        raise GoneError
    most, end_s = job.status.arguments["most"], job.status.arguments["end_s"]
    seconds = end_s - job.context.clock.wall_s()
    settings = partial(job.context.analyser.listed, job.files.camera)
    with closing(Collector(frames, most, seconds, settings)) as collector:
        for analysed, _ in job.frames(end_s):
            collector.take(analysed)


class Collector:
    """Stores the best `most` frames of a source that is watched for about so many `seconds`."""

    def __init__(
        self,
        frames: FrameSet,
        most: int,
        seconds: float,
        settings: Callable[[], AnalysisSettings],
        *,
        still: bool = False,
    ) -> None:
        self._frames, self._settings, self._picker = frames, settings, Picker(most)
        self._hindsight, self._number = Hindsight(still=still), max(frames.picked, default=-1)
        self._step_s = 0 if still else float(np.clip(seconds / _STEPS, _MIN_STEP_S, _MAX_STEP_S))
        self._best: Seen | None = None
        self._step_began_s = 0.0

    def take(self, analysed: Analysed) -> None:
        for seen in self._hindsight.push(analysed):
            self._weigh(seen)

    def close(self) -> None:
        for seen in self._hindsight.flush():
            self._weigh(seen)
        self._offer()

    def _weigh(self, seen: Seen) -> None:
        if abs((pts_s := seen.analysed.source.pts_s) - self._step_began_s) >= self._step_s:
            self._offer()
            self._step_began_s = pts_s
        if not self._best or seen.doubt > self._best.doubt:
            self._best = seen

    def _offer(self) -> None:
        seen, self._best = self._best, None
        if seen:
            self._number += 1
            if (goes := self._picker.offer(self._number, Candidate.of(seen))) != self._number:
                self._frames.add(self._number, seen, self._settings(), goes)


class Candidate(NamedTuple):
    """`doubt` is the number of peaks that the model can be expected to judge wrongly."""

    thumbnail: NDArray[np.float64]
    doubt: float

    @classmethod
    def of(cls, seen: Seen) -> "Candidate":
        small, crop = thumbnail_of(seen.analysed), seen.analysed.settings.crop or (0, 0, 1, 1)
        left, top, right, bottom = np.multiply(crop, THUMBNAIL * 2)
        thumbnail = np.zeros(small.shape)
        inside = slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1)
        thumbnail[inside] = small[inside]
        return cls(thumbnail.ravel(), seen.doubt)


def thumbnail_of(analysed: Analysed) -> NDArray[np.float64]:
    """It is brightened, or all frames of a dark scene would seem the same."""
    source = analysed.source
    small = source.display.render(source.stored, THUMBNAIL, VideoReformatter())
    return np.asarray(brightened_picture(small).mean(2))


class Picker:
    """Holds the best `most` of the frames so far, by number."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._held: dict[int, Candidate] = {}

    def offer(self, number: int, candidate: Candidate) -> int | None:
        """Give the number of the frame that has to go, which may be this one.

        A frame is worth more the further it is from its nearest neighbour, and the more doubt it
        leaves. The root keeps the fullest frames from taking every place.
        """
        for twin, other in self._held.items():
            if abs(other.thumbnail - candidate.thumbnail).max() < _SAME_LEVELS:
                return self._swap(number, candidate, twin)
        self._held[number] = candidate
        if len(self._held) <= self._most:
            return None
        thumbnails, doubts = zip(*self._held.values(), strict=True)
        distances = squareform(pdist(thumbnails))
        np.fill_diagonal(distances, np.inf)
        worths = distances.min(1) * np.sqrt(np.add(doubts, 0.25))
        del self._held[worst := list(self._held)[int(worths.argmin())]]
        return worst

    def _swap(self, number: int, candidate: Candidate, twin: int) -> int:
        """Only clearly more doubt is worth writing the same picture again."""
        if candidate.doubt < self._held[twin].doubt + 0.5:
            return number
        del self._held[twin]
        self._held[number] = candidate
        return twin
