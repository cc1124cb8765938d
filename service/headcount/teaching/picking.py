"""The job that picks frames which differ from each other, and leave the model unsure."""

from typing import NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from headcount.jobs.job import Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.pipeline import Analysed
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import CameraSettings
from headcount.store.pictures import GoneError
from headcount.teaching.frames import KIND, FrameSet

_THUMBNAIL = (48, 36)
# Two frames are the same if no cell of their thumbnails differs by this much. Noise does not.
_SAME_LEVELS = 12
_MIN_STEP_S = 0.15


def start_picking(jobs: Jobs, camera: CameraSettings, most: int, seconds: float) -> None:
    pictures, now_s = jobs.context.pictures, jobs.context.clock.wall_s()
    with jobs.admitting:
        if FrameSet.of(pictures, camera.id):
            raise ConflictError("this camera has frames already; delete them first")
        files = FrameSet.begin(pictures.create(camera.id, KIND, now_s), camera).files
        jobs.submit(picking, files, Status(arguments={"most": most, "end_s": now_s + seconds}))


@job_kind(KIND, Priority.LIVE, backlog=1)
def picking(job: Job) -> None:
    if not (frames := FrameSet.of(job.context.pictures, job.files.camera)):
        raise GoneError
    picker, last_s = Picker(job.status.arguments["most"]), -np.inf
    for number, (analysed, _) in enumerate(job.frames(job.status.arguments["end_s"])):
        if abs(analysed.source.pts_s - last_s) >= _MIN_STEP_S:
            last_s = analysed.source.pts_s
            if (goes := picker.offer(number, Candidate.of(analysed))) != number:
                frames.add(number, analysed, job.camera, goes)


class Candidate(NamedTuple):
    """`doubt` is the number of peaks that the model can be expected to judge wrongly."""

    thumbnail: NDArray[np.float64]
    doubt: float

    @classmethod
    def of(cls, analysed: Analysed) -> "Candidate":
        source, scores = analysed.source, analysed.detections.score
        small = source.display.render(source.stored, _THUMBNAIL, VideoReformatter())
        left, top, right, bottom = np.multiply(
            analysed.settings.crop or (0, 0, 1, 1), _THUMBNAIL * 2
        )
        thumbnail = np.zeros(small.shape[:2])
        inside = slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1)
        thumbnail[inside] = small[inside].mean(2)
        return cls(thumbnail.ravel(), float(np.nansum(np.minimum(scores, 1 - scores))))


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
