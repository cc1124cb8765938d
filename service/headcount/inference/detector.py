"""Frames in, heads out: the one detector of cameras, files, scoring and teaching."""

from typing import NamedTuple

from headcount.analytics.crowd import Crowd
from headcount.detections import Detections
from headcount.inference.backend import HostBackend, Model
from headcount.inference.economy.plans import Planner
from headcount.inference.economy.views import View
from headcount.inference.enlarging import Enlarger
from headcount.inference.jobs import Inferred, Job, Pending
from headcount.inference.night import brightened
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed

# Frames further apart than this share no clip.
MAX_CLIP_GAP_S = 1.0


class Detected(NamedTuple):
    """What a frame shows, in its own pixels. `following` is the last frame of its clip."""

    frame: Frame
    following: Frame
    found: Detections
    crowd: Crowd | None


class Detector:
    """One source's clip of three frames, with night brightening, enlarging and economy inside.

    A frame takes three steps, so that many cameras can share a batch: `prepare`, `jobs.infer` and
    `finish`. Its heads come one frame later, when its clip is whole.
    """

    def __init__(self, model: Model, settings: AnalysisSettings) -> None:
        self.model, self._settings = model, settings
        self._planner: Planner | None = None
        self.restart()

    def configure(self, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._planner = (self._planner or _planner_for(self.model)) if settings.economy else None

    def restart(self) -> None:
        """Drop the waiting frame, and all that is known of the scene."""
        self._pending: Pending | None = None
        self._planner, self._last = None, Inferred(None)
        self._enlarger = Enlarger(self.model.min_area_px)
        self.configure(self._settings)

    def prepare(self, frame: Frame | None) -> Job:
        """Give the models' work for a frame. None ends the clip of the waiting one.

        A job must be finished before the next is prepared.
        """
        pending, planner, plan, window, adjoins = self._pending, self._planner, None, None, False
        if frame:
            with timed("resize"):
                frame = brightened(frame)
                if not self._settings.max_side:
                    frame = self._enlarger.applied(frame)
                plan = planner.plan(frame) if planner else None
            adjoins = pending is not None and _adjoin(pending, frame, plan.view if plan else None)
        if planner and pending and pending.view:
            window = planner.full_size_window(pending.frame, pending.view)
        return Job(self._settings, pending, frame, self._last, adjoins, plan, window)

    def finish(self, job: Job, inferred: Inferred) -> Detected | None:
        """Give what the job's waiting frame shows, and let its new frame wait."""
        pending, features, view = job.pending, inferred.features, job.plan and job.plan.view
        before = pending.features if pending and job.adjoins else features
        self._pending = Pending(job.frame, before, features, view) if job.frame else None
        if self._planner and view:
            self._planner.note_encoded(view, features)
        if not pending or inferred.found is None:
            return None
        if self._planner and pending.view:
            self._planner.note_seen(pending.frame, pending.view, job.window, inferred.at_full_size)
        self._last, found = inferred, inferred.found
        self._enlarger.note(found.size[found.counted] * pending.frame.scale[0])
        following = job.frame if job.frame and job.adjoins else pending.frame
        return Detected(pending.frame, following, found, inferred.crowd)

    def note_tracks(self, tracked: Detections) -> None:
        """Take the tracker's verdict on the last heads, by whose size economy reduces pictures."""
        if self._planner:
            self._planner.note_tracks(tracked)


def _planner_for(model: Model) -> Planner | None:
    """A GPU has no economy, as it gains more from whole pictures in batches."""
    if model.device != "cpu" or not isinstance(model.backend, HostBackend):
        return None
    return Planner(by_cell=model.backend.by_cell is not None)


def _adjoin(pending: Pending, later: Frame, view: View | None) -> bool:
    earlier = pending.frame
    return (
        later.source.pts_s - earlier.source.pts_s <= MAX_CLIP_GAP_S
        and later.source.display == earlier.source.display
        and later.picture.shape == earlier.picture.shape
        and (view and view.size) == (pending.view and pending.view.size)
    )
