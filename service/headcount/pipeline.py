"""The one way from frames to results, for cameras, files and uploads."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from headcount.analytics.cover import Cells, Cover
from headcount.analytics.crowd import Crowd
from headcount.analytics.shapes import Figures, Shapes
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.inference.detector import Detected, Detector
from headcount.inference.jobs import Inferred, Job, infer
from headcount.ingest.frames import Decoded, Frame
from headcount.results import FORMAT_VERSION, CameraTotals, FrameResult, Head, timestamp
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount.tracking.appearance import BodyCrops
from headcount.tracking.carrying import Carrier
from headcount.tracking.gallery import Gallery, Persons
from headcount.tracking.tracker import Tracker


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
    figures: Figures
    crowd: Crowd | None = None
    cover: Cells | None = None


class Pipeline:
    """Detects, tracks and counts one source's people. A result comes one frame after its own."""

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
        self._camera, self._detector = camera, Detector(model, settings)
        self._frame_numbers = frame_numbers or itertools.count()
        self._track_ids = track_ids or itertools.count(1)
        self.shapes = Shapes(totals or {})
        self._persons: Persons | None = None
        self._ending = False
        self.configure(settings, gallery)
        self.restart()

    def configure(self, settings: AnalysisSettings, gallery: Gallery | None) -> None:
        self._settings = settings
        self._detector.configure(settings)
        self.shapes.configure(settings)
        if gallery is not (self._persons.gallery if self._persons else None):
            self._persons = None if gallery is None else Persons(gallery)

    def use(self, model: Model) -> None:
        """Another model cannot read the waiting frame's features, so that goes. Tracks go on."""
        if model is not self._detector.model:
            self._detector = Detector(model, self._settings)

    def run(self, frames: Iterable[Frame]) -> Iterator[Analysed]:
        """Give the result of each frame."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.end()

    def push(self, frame: Frame | None) -> list[Analysed]:
        """Take a frame through all three steps, and give the result of the one before it."""
        job = self.prepare(frame)
        return self.finish(job, infer(self._detector.model, job))

    def flush(self) -> list[Analysed]:
        """Finish the waiting frame, with itself for its successor."""
        return self.push(None)

    def end(self) -> list[Analysed]:
        """Flush at the end of a scene, which also counts the crossings that are still held."""
        self._ending = True
        results, self._ending = self.flush(), False
        return results

    def prepare(self, frame: Frame | None) -> Job:
        """Give the models' work for a frame. It must be finished before the next is prepared."""
        return self._detector.prepare(frame)

    def finish(self, job: Job, inferred: Inferred) -> list[Analysed]:
        """Track and count the job's waiting frame, and let its new frame wait."""
        if not (detected := self._detector.finish(job, inferred)):
            return []
        with timed("tracking"):
            tracked = self._track(detected)
        self._detector.note_tracks(tracked)
        frame, pts_s = detected.frame, detected.frame.source.pts_s
        analysed = self._count(frame, tracked.placed(frame.origin, frame.scale), detected.crowd)
        if self._settings.privacy != "blur":
            return [analysed]
        picture = frame.as_shaped
        heads = tracked.heads.placed(0, picture.shape[1] / frame.picture.shape[1])
        cover = self._cover.update(picture, detected.following.as_shaped, heads, pts_s)
        return [replace(analysed, cover=cover)]

    def restart(self) -> None:
        """Begin a new scene: drop the waiting frame and the tracks, and keep the totals."""
        self._detector.restart()
        self._tracker, self._cover = Tracker(self._track_ids), Cover()
        self._carrier: Carrier | None = None
        self._tracked: Frame | None = None
        self.shapes.forget_tracks()

    def _follow_camera(self, frame: Frame) -> None:
        """Carry the tracks over to a picture of another size, or of a camera that has turned."""
        before, self._tracked = self._tracked or frame, frame
        resized = before.source.display.size != frame.source.display.size
        rescaled = resized or before.picture.shape != frame.picture.shape
        if rescaled or before.pose != frame.pose:
            self._tracker.warp(*before.mapping_to(frame))
        if rescaled:
            self._carrier = None
        if resized:
            self._cover = Cover()

    def _track(self, detected: Detected) -> Detections:
        frame, found, model, bodies = detected.frame, detected.found, self._detector.model, None
        self._follow_camera(frame)
        if self._settings.reid:
            reid, budget = model.reid, self._tracker.config.max_embeddings
            bodies = BodyCrops(reid.embed, reid.config.size, frame.picture, found, budget)
        carrier = self._carrier or Carrier(model.acsiam.embed, model.acsiam.config)
        self._carrier = carrier if self._settings.carry else None
        # A threshold that the user gave is a hard cut.
        low_score = None if self._settings.threshold else model.low_score
        scene = found, frame.picture, frame.source.pts_s
        return self._tracker.update(*scene, bodies, self._carrier, low_score)

    def _count(self, frame: Frame, found: Detections, crowd: Crowd | None) -> Analysed:
        source, size = frame.source, frame.source.display.size
        time = None if source.arrival_s is None else timestamp(source.arrival_s)
        with timed("analytics"):
            # Shapes stay where they are in the scene when the camera shakes or turns.
            people = found.people.placed(np.multiply(frame.pose.shift, size), frame.pose.zoom)
            figures = self.shapes.update(
                people, crowd, size, source.pts_s, time, ending=self._ending
            )
        heads = _listed(found.heads)
        if plan := self.shapes.plan:
            places_m = plan.metres(people.heads.foot / size).round(2).tolist()
            for head, place_m in zip(heads, places_m, strict=True):
                head["floor_m"] = None if math.isnan(place_m[0]) else place_m
        result: FrameResult = {
            "version": FORMAT_VERSION,
            "camera": source.name or self._camera,
            "frame": next(self._frame_numbers),
            "source_frame": source.source_frame,
            "pts": round(source.pts_s, 3),
            "time": time,
            "width": size[0],
            "height": size[1],
            "model": self._detector.model.name,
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
        return Analysed(source, result, self._settings, found, figures, crowd)


def _listed(heads: Detections) -> list[Head]:
    columns = (
        heads.xy.round(1).tolist(),
        heads.score.round(3).tolist(),
        heads.size.round(1).tolist(),
        heads.foot.round(1).tolist(),
    )
    return [
        {"x": x, "y": y, "score": score, "size": size, "track": track, "foot": foot}
        for (x, y), score, size, foot, track in zip(*columns, heads.ids, strict=True)
    ]
