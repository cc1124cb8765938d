"""The one way from frames to results, for cameras, files and uploads."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from headcount.analytics.cover import Cells, Cover
from headcount.analytics.crowd import Crowd
from headcount.analytics.people import People, Placer
from headcount.analytics.shapes import Move, Shapes
from headcount.finding import displayed, find, find_crowd
from headcount.inference.backend import Model
from headcount.inference.unchanged import SceneWatch
from headcount.ingest.frames import Decoded, Frame
from headcount.results import FORMAT_VERSION, FrameResult, Head, Totals, timestamp
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount.tracking.carrying import Carrier
from headcount.tracking.gallery import Gallery, Persons
from headcount.tracking.looks import Bodies
from headcount.tracking.tracker import Scene, Tracked, Tracker
from headcount_models.gnanet.peaks import Heads

# Frames further apart than this share no clip.
MAX_CLIP_GAP_S = 1.0


@dataclass(frozen=True)
class Analysed:
    """A result, with what lies behind it.

    Heads that were not counted may be at the `weak` peaks, or under the `cover`, which is a grid
    over the crop. It is only worked out while `privacy` is `blur`.
    """

    source: Decoded
    result: FrameResult
    settings: AnalysisSettings
    people: People
    weak: Heads
    moves: list[Move]
    cover: Cells | None = None


@dataclass(frozen=True)
class _Pending:
    """A frame that waits for its successor."""

    frame: Frame
    before: object
    features: object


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
        totals: Mapping[str, Totals] | None = None,
    ) -> None:
        """`gallery` is that of the group which `settings` names. It counts on from `totals`."""
        self._camera, self._model = camera, model
        self._frame_numbers = frame_numbers or itertools.count()
        self._track_ids = track_ids or itertools.count(1)
        self._pending: _Pending | None = None
        self.shapes = Shapes(totals or {})
        self._persons: Persons | None = None
        self._size = (0, 0)
        self._scene = SceneWatch()
        self.configure(settings, gallery)
        self._forget_tracks()

    def configure(self, settings: AnalysisSettings, gallery: Gallery | None) -> None:
        self._settings = settings
        self.shapes.configure(settings)
        if gallery is not (self._persons.gallery if self._persons else None):
            self._persons = None if gallery is None else Persons(gallery)

    def push(self, frame: Frame) -> list[Analysed]:
        """Encode a frame, unless it shows nothing new, and finish the one before it."""
        pending, encode = self._pending, self._model.backend.encode
        with timed("resize"):
            is_new = self._scene.is_new(frame.picture, frame.source.pts_s)
        if pending and _adjoin(pending.frame, frame):
            features = encode(frame.picture) if is_new else pending.features
            self._pending = _Pending(frame, pending.features, features)
            return [self._finish(pending, features, frame)]
        features = encode(frame.picture)
        finished = self.flush()
        self._pending = _Pending(frame, features, features)
        return finished

    def flush(self) -> list[Analysed]:
        """Finish the waiting frame, with itself for its successor."""
        pending, self._pending = self._pending, None
        return [self._finish(pending, pending.features, pending.frame)] if pending else []

    def restart(self) -> None:
        """Begin a new scene: drop the waiting frame and the tracks, and keep the totals."""
        self._pending = None
        self._forget_tracks()

    def _forget_tracks(self) -> None:
        self._tracker = Tracker(self._track_ids)
        self._carrier: Carrier | None = None
        self._placer, self._dense, self._cover = Placer(), False, Cover()
        self.shapes.forget_tracks()

    def _finish(self, pending: _Pending, after: object, following: Frame) -> Analysed:
        frame, model, settings = pending.frame, self._model, self._settings
        if frame.source.display.size != self._size:
            self._size = frame.source.display.size
            self._forget_tracks()
        scene = find(model, settings, frame, (pending.before, pending.features, after))
        crowd = find_crowd(model, settings, frame, scene.heads, was_dense=self._dense)
        self._dense = crowd is not None
        with timed("tracking"):
            tracked = self._track(scene)
        analysed = self._report(frame, scene, tracked, crowd)
        if settings.privacy != "blur":
            return analysed
        cover = self._cover.update(frame.picture, following.picture, scene.heads, scene.pts_s)
        return replace(analysed, cover=cover)

    def _track(self, scene: Scene) -> Tracked:
        reid, acsiam, bodies = self._model.reid, self._model.acsiam, None
        if self._settings.reid:
            budget = self._tracker.tuning.looks
            bodies = Bodies(reid.embed, reid.config.size, scene.picture, scene.heads, budget)
        carrier = self._carrier or Carrier(acsiam.embed, acsiam.config)
        self._carrier = carrier if self._settings.carry else None
        return self._tracker.update(scene, bodies, self._carrier)

    def _report(
        self, frame: Frame, scene: Scene, tracked: Tracked, crowd: Crowd | None
    ) -> Analysed:
        source, size, found = frame.source, self._size, displayed(frame, scene.heads)
        time = None if source.arrival_s is None else timestamp(source.arrival_s)
        with timed("analytics"):
            carried = {track: frame.displayed(xy) for track, xy in tracked.carried.items()}
            people = self._placer.place(found, tracked.ids, carried, source.pts_s)
            people = people._replace(
                born={t: frame.displayed(xy) for t, xy in tracked.born.items()}
            )
            figures = self.shapes.update(people, crowd, size, source.pts_s, time)
        heads = _listed(found, tracked.ids)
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
            persons = self._persons.update(tracked.ids, self._tracker.looks, source.pts_s, now_s)
            for head, person in zip(heads, persons, strict=True):
                head["person"] = person
            result["visitors"] = self._persons.gallery.visitors()
        weak = displayed(frame, scene.weak)
        return Analysed(source, result, self._settings, people, weak, figures.moves)


def _adjoin(earlier: Frame, later: Frame) -> bool:
    return (
        later.source.pts_s - earlier.source.pts_s <= MAX_CLIP_GAP_S
        and later.source.display == earlier.source.display
        and later.picture.shape == earlier.picture.shape
    )


def _listed(heads: Heads, tracks: list[int | None]) -> list[Head]:
    columns = (
        heads.xy.round(1).tolist(),
        heads.score.round(3).tolist(),
        heads.size.round(1).tolist(),
    )
    return [
        {"x": x, "y": y, "score": score, "size": size, "track": track}
        for (x, y), score, size, track in zip(*columns, tracks, strict=True)
    ]
