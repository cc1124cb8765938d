"""The one way from frames to results, for cameras, files and uploads."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from headcount.analytics.cover import Cells, Cover
from headcount.analytics.crowd import Crowd
from headcount.analytics.shapes import Move, Shapes
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.inference.economy.plans import Planner, Window
from headcount.inference.economy.views import View
from headcount.inference.jobs import Inferred, Job, Pending, infer, planner_for
from headcount.inference.night import brightened
from headcount.inference.steadying import Steadier
from headcount.ingest.frames import Decoded, Frame
from headcount.results import FORMAT_VERSION, CameraTotals, FrameResult, Head, timestamp
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount.tracking.appearance import BodyCrops
from headcount.tracking.carrying import Carrier
from headcount.tracking.gallery import Gallery, Persons
from headcount.tracking.tracker import Tracker

# Frames further apart than this share no clip.
MAX_CLIP_GAP_S = 1.0


@dataclass(frozen=True)
class Analysed:
    """A result, with what lies behind it.

    Heads that were not counted may be at the weak `detections`, or under the `cover`, which is a
    grid over the crop. It is only worked out while `privacy` is `blur`.
    """

    source: Decoded
    result: FrameResult
    settings: AnalysisSettings
    detections: Detections
    moves: list[Move]
    cover: Cells | None = None


class Pipeline:
    """Holds one source's clip, tracks and totals. A result comes one frame after its own."""

    def __init__(
        self,
        camera: str,
        model: Model,
        settings: AnalysisSettings,
        gallery: Gallery | None = None,
        frame_numbers: Iterator[int] | None = None,
        track_ids: Iterator[int] | None = None,
        totals: CameraTotals | None = None,
    ) -> None:
        """`gallery` is that of the group which `settings` names. It counts on from `totals`."""
        self._camera, self._model = camera, model
        self._frame_numbers = frame_numbers or itertools.count()
        self._track_ids = track_ids or itertools.count(1)
        self._pending: Pending | None = None
        self.shapes = Shapes(totals or {})
        self._persons: Persons | None = None
        self._planner: Planner | None = None
        self.configure(settings, gallery)
        self._forget_tracks()

    def configure(self, settings: AnalysisSettings, gallery: Gallery | None) -> None:
        self._settings = settings
        self._planner = (self._planner or planner_for(self._model)) if settings.economy else None
        self.shapes.configure(settings)
        if gallery is not (self._persons.gallery if self._persons else None):
            self._persons = None if gallery is None else Persons(gallery)

    def use(self, model: Model) -> None:
        """Another model cannot read the waiting frame's features, so that goes. Tracks go on."""
        if model is not self._model:
            self._model = model
            self._forget_frames()

    def push(self, frame: Frame) -> list[Analysed]:
        """Take a frame through all three steps, and give the result of the one before it."""
        job = self.prepare(frame)
        return self.finish(job, infer(self._model, job))

    def flush(self) -> list[Analysed]:
        """Finish the waiting frame, with itself for its successor."""
        job = Job(self._settings, self._pending, None, self._dense, look=self._look())
        return self.finish(job, infer(self._model, job))

    def prepare(self, frame: Frame) -> Job:
        """Say what the models must do. A job must be finished before the next is prepared."""
        pending, planner = self._pending, self._planner
        with timed("resize"):
            frame = brightened(frame)
            plan = planner.plan(frame) if planner else None
        if not pending:
            return Job(self._settings, None, frame, self._dense, plan=plan)
        adjoins = _adjoin(pending, frame, plan.view if plan else None)
        return Job(self._settings, pending, frame, self._dense, adjoins, plan, self._look())

    def finish(self, job: Job, inferred: Inferred) -> list[Analysed]:
        """Track and count the job's waiting frame, and let its new frame wait."""
        pending, features, view = job.pending, inferred.features, job.plan and job.plan.view
        before = pending.features if pending and job.adjoins else features
        self._pending = Pending(job.frame, before, features, view) if job.frame else None
        if self._planner and view:
            self._planner.note_encoded(view, features)
        if not pending or inferred.found is None:
            return []
        frame, found, pts_s = pending.frame, inferred.found, pending.frame.source.pts_s
        self._follow_camera(frame)
        self._dense, model = inferred.crowd is not None, self._model
        if model.easing and not self._settings.threshold:
            with timed("peaks"):
                found = self._steadier.steadied(found, pts_s, model.threshold - model.easing)
        with timed("tracking"):
            tracked = self._track(frame, found)
        if self._planner and pending.view:
            self._planner.note_found(frame, pending.view, tracked)
            if job.look and inferred.at_full_size is not None:
                self._planner.note_look(frame, pending.view, job.look, inferred.at_full_size)
        analysed = self._report(frame, tracked.placed(frame.origin, frame.scale), inferred.crowd)
        if self._settings.privacy != "blur":
            return [analysed]
        following = job.frame if job.frame and job.adjoins else frame
        cover = self._cover.update(frame.picture, following.picture, found.heads, pts_s)
        return [replace(analysed, cover=cover)]

    def restart(self) -> None:
        """Begin a new scene: drop the waiting frame and the tracks, and keep the totals."""
        self._forget_frames()
        self._forget_tracks()

    def _look(self) -> Window | None:
        pending, planner = self._pending, self._planner
        if planner and pending and pending.view:
            return planner.look(pending.frame, pending.view)
        return None

    def _forget_frames(self) -> None:
        self._pending = None
        self._planner = planner_for(self._model) if self._settings.economy else None

    def _forget_tracks(self) -> None:
        self._tracker, self._steadier = Tracker(self._track_ids), Steadier()
        self._carrier: Carrier | None = None
        self._tracked: Frame | None = None
        self._dense, self._cover = False, Cover()
        self.shapes.forget_tracks()

    def _follow_camera(self, frame: Frame) -> None:
        """Carry the tracks over to a picture of another size, or of a camera that has turned."""
        before, self._tracked = self._tracked or frame, frame
        resized = before.source.display.size != frame.source.display.size
        if resized or before.pose != frame.pose:
            self._tracker.warp(*before.mapping_to(frame))
        if resized:
            self._steadier, self._carrier, self._cover = Steadier(), None, Cover()

    def _track(self, frame: Frame, found: Detections) -> Detections:
        reid, acsiam, bodies = self._model.reid, self._model.acsiam, None
        if self._settings.reid:
            budget = self._tracker.tuning.looks
            bodies = BodyCrops(reid.embed, reid.config.size, frame.picture, found, budget)
        carrier = self._carrier or Carrier(acsiam.embed, acsiam.config)
        self._carrier = carrier if self._settings.carry else None
        return self._tracker.update(found, frame.picture, frame.source.pts_s, bodies, self._carrier)

    def _report(self, frame: Frame, found: Detections, crowd: Crowd | None) -> Analysed:
        source, size = frame.source, frame.source.display.size
        time = None if source.arrival_s is None else timestamp(source.arrival_s)
        with timed("analytics"):
            # Shapes stay where they are in the scene when the camera shakes or turns.
            people = found.people.placed(np.multiply(frame.pose.shift, size), frame.pose.zoom)
            figures = self.shapes.update(people, crowd, size, source.pts_s, time)
        heads = _listed(found.heads)
        result: FrameResult = {
            "version": FORMAT_VERSION,
            "camera": source.name or self._camera,
            "frame": next(self._frame_numbers),
            "source_frame": source.source_frame,
            "pts": round(source.pts_s, 3),
            "time": time,
            "width": size[0],
            "height": size[1],
            "model": self._model.name,
            "counter": "density" if crowd else "points",
            "count": round(crowd.people.sum()) if crowd else len(heads),
            "heads": heads,
            "zones": figures.zones,
            "lines": figures.lines,
        }
        if self._persons:
            now_s = source.pts_s if source.arrival_s is None else source.arrival_s
            persons = self._persons.update(
                found.heads.ids, self._tracker.appearances, source.pts_s, now_s
            )
            for head, person in zip(heads, persons, strict=True):
                head["person"] = person
            result["visitors"] = self._persons.gallery.visitors()
        return Analysed(source, result, self._settings, found, figures.moves)


def _adjoin(pending: Pending, later: Frame, view: View | None) -> bool:
    earlier = pending.frame
    return (
        later.source.pts_s - earlier.source.pts_s <= MAX_CLIP_GAP_S
        and later.source.display == earlier.source.display
        and later.picture.shape == earlier.picture.shape
        and (view and view.size) == (pending.view and pending.view.size)
    )


def _listed(heads: Detections) -> list[Head]:
    columns = (
        heads.xy.round(1).tolist(),
        heads.score.round(3).tolist(),
        heads.size.round(1).tolist(),
    )
    return [
        {"x": x, "y": y, "score": score, "size": size, "track": track}
        for (x, y), score, size, track in zip(*columns, heads.ids, strict=True)
    ]
