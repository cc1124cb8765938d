"""The one way from frames to results, for cameras, files and uploads."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from headcount.analytics.lines import LineCounter
from headcount.analytics.zones import count_inside
from headcount.inference.backend import Model
from headcount.inference.unchanged import SceneWatch
from headcount.ingest.frames import Decoded, Frame
from headcount.results import FORMAT_VERSION, FrameResult, Head, timestamp
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount.tracking.tracker import Tracker
from headcount_models.gnanet.counting import MIN_SCORE, likely_heads
from headcount_models.gnanet.peaks import Heads

# Frames further apart than this share no clip.
MAX_CLIP_GAP_S = 1.0


@dataclass(frozen=True)
class Analysed:
    source: Decoded
    result: FrameResult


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
        frame_numbers: Iterator[int] | None = None,
        track_ids: Iterator[int] | None = None,
    ) -> None:
        self._camera, self._model = camera, model
        self.settings = settings
        self._frame_numbers = frame_numbers or itertools.count()
        self._track_ids = track_ids or itertools.count(1)
        self._pending: _Pending | None = None
        self._tracker = Tracker(self._track_ids)
        self._lines: dict[str, LineCounter] = {}
        self._size = (0, 0)
        self._scene = SceneWatch()

    def push(self, frame: Frame) -> list[Analysed]:
        """Encode a frame, unless it shows nothing new, and finish the one before it."""
        pending, encode = self._pending, self._model.backend.encode
        with timed("resize"):
            is_new = self._scene.is_new(frame.picture, frame.source.pts_s)
        if pending and _adjoin(pending.frame, frame):
            features = encode(frame.picture) if is_new else pending.features
            self._pending = _Pending(frame, pending.features, features)
            return [self._finish(pending, features)]
        features = encode(frame.picture)
        finished = self.flush()
        self._pending = _Pending(frame, features, features)
        return finished

    def flush(self) -> list[Analysed]:
        """Finish the waiting frame, with itself for its successor."""
        pending, self._pending = self._pending, None
        return [self._finish(pending, pending.features)] if pending else []

    def restart(self) -> None:
        """Begin a new scene: drop the waiting frame and the tracks, and keep the totals."""
        self._pending = None
        self._forget_tracks()

    def _forget_tracks(self) -> None:
        self._tracker = Tracker(self._track_ids)
        for counter in self._lines.values():
            counter.forget_tracks()

    def _finish(self, pending: _Pending, after: object) -> Analysed:
        clip = pending.before, pending.features, after
        found = locate(self._model, self.settings, pending.frame, clip)
        with timed("tracking"):
            return self._follow(pending.frame.source, found)

    def _follow(self, source: Decoded, found: Heads) -> Analysed:
        size = source.display.width, source.display.height
        if size != self._size:
            self._size = size
            self._forget_tracks()
        heads = _listed(found, self._tracker.update(found, source.pts_s))
        time = None if source.arrival_s is None else timestamp(source.arrival_s)

        kept = {counter.line: counter for counter in self._lines.values()}
        self._lines = {
            line.id: kept.get(line) or LineCounter(line, time) for line in self.settings.lines
        }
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
            "counter": "points",
            "count": len(heads),
            "heads": heads,
            "zones": {
                zone.id: {"count": count_inside(zone, found.xy / size)}
                for zone in self.settings.zones
            },
            "lines": {
                name: counter.update(heads, size, source.pts_s)
                for name, counter in self._lines.items()
            },
        }
        return Analysed(source, result)


def locate(model: Model, settings: AnalysisSettings, frame: Frame, clip: Sequence[object]) -> Heads:
    """Give the heads of an encoded clip, in pixels of its centre `frame` as displayed."""
    height, width = frame.picture.shape[:2]
    heads = model.backend.locate(clip, (width, height), settings.threshold or MIN_SCORE)
    if not settings.threshold:
        heads = likely_heads(heads, model.threshold)
    xy = np.add(frame.origin, heads.xy * frame.scale)
    return Heads(xy, heads.score, heads.size * np.mean(frame.scale))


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
