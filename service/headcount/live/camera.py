"""One running camera, from its frames to its published results."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from av.codec.hwaccel import HWAccel

from headcount.inference.backend import Model
from headcount.ingest.frames import Decoded
from headcount.live.areas import Areas
from headcount.live.connection import Connection, Health
from headcount.live.events import Events
from headcount.live.groups import Groups
from headcount.live.pace import Pace
from headcount.live.recorder import Recorder
from headcount.live.scheduler import Scheduler
from headcount.pipeline import MAX_CLIP_GAP_S, Analysed, Pipeline
from headcount.publish.feed import Entry, Feed
from headcount.publish.metrics import CameraFigures
from headcount.publish.redis_streams import RedisPublisher
from headcount.results import to_json
from headcount.settings.camera import DEFAULT_FPS, AnalysisSettings, CameraSettings
from headcount.stages import timed
from headcount.store.counter import DurableCounter
from headcount.store.database import Database

_log = logging.getLogger(__name__)

_FRESH_S = 5.0
# The settings that only the pipeline reads. Changing them needs no new connection.
_APPLIED_IN_PLACE = {"name", *AnalysisSettings.model_fields} - {"fps", "max_side", "crop"}


@dataclass(frozen=True)
class Shared:
    """What all cameras use."""

    model: Model
    database: Database
    groups: Groups
    areas: Areas
    recorder: Recorder
    events: Events
    scheduler: Scheduler
    redis: RedisPublisher | None
    observe_latency: Callable[[float], None]
    decoder: HWAccel | None


class Camera:
    def __init__(self, settings: CameraSettings, shared: Shared, *, read_only: bool) -> None:
        self.settings, self.read_only, self._shared = settings, read_only, shared
        self._numbers = DurableCounter(shared.database, settings.id, "frame", 0)
        self._track_ids = DurableCounter(shared.database, settings.id, "track", 1)
        gallery = shared.groups.gallery(settings.group)
        totals = shared.recorder.journal.totals(settings.id)
        self._pipeline = Pipeline(
            settings.id, shared.model, settings, gallery, self._numbers, self._track_ids, totals
        )
        self.feed = Feed(self._numbers.upcoming)
        # Held while a frame is analysed, so that none is published after a stop or a change.
        self._working = threading.Lock()
        self._latest: tuple[Analysed, float] | None = None
        self._previous: tuple[Connection, int, float] | None = None
        self._frames, self._occupied, self._recorded_s = 0, False, -math.inf
        self.pace = Pace(time.monotonic)
        self._dropped = dict.fromkeys(("overload", "corrupt", "degraded", "error"), 0)
        self._reported = Health("connecting")
        self._reported_overload = False
        self._connect()

    def change(self, settings: CameraSettings) -> None:
        with self._working:
            old, new = (
                each.model_dump(exclude=_APPLIED_IN_PLACE) for each in (self.settings, settings)
            )
            self.settings = settings
            self._pipeline.configure(settings, self._shared.groups.gallery(settings.group))
            self._keep_totals()
            if old != new:
                self._connection.reader.stop()
                self._withdraw()
                self._connect()

    def stop(self) -> None:
        with self._working:
            self._connection.reader.stop()
            self.feed.close()
            self._pipeline.restart()
            self._withdraw()
            self._numbers.close()
            self._track_ids.close()

    def join(self, timeout_s: float) -> None:
        self._connection.reader.join(timeout_s)

    def health(self) -> Health:
        return self._connection.health()

    def fresh(self) -> Analysed | None:
        """Give the newest result, unless it is too old to be true."""
        latest = self._latest
        if not latest or self.health().status != "online":
            return None
        analysed, published_s = latest
        return analysed if time.monotonic() - published_s < self._fresh_s else None

    def figures(self) -> CameraFigures:
        fresh, up = self.fresh(), self.health().status == "online"
        result = fresh.result if fresh else None
        return CameraFigures(
            self.settings.id,
            up,
            self.pace.overloaded,
            result,
            self._frames,
            self._dropped,
            self._pipeline.shapes.totals,
        )

    def report_health(self) -> None:
        """Log and publish the status if it changed."""
        self._report_overload()
        health = self.health()
        if health == self._reported:
            return
        self._reported = health
        level = logging.WARNING if health.error else logging.INFO
        _log.log(level, "camera %s: %s", self.settings.id, ": ".join(filter(None, health)))
        self._shared.events.emit("status", camera=self.settings.id, **health._asdict())
        if health.error:
            self._withdraw()

    def _report_overload(self) -> None:
        overloaded, before = self.pace.overloaded, self._reported_overload
        self._reported_overload = overloaded
        if overloaded and not before:
            _log.warning("camera %s: the machine is overloaded and drops frames", self.settings.id)

    @property
    def _fresh_s(self) -> float:
        return max(_FRESH_S, 3 / (self.settings.fps or DEFAULT_FPS))

    def _connect(self) -> None:
        self._connection = Connection(
            self.settings, self._offer, partial(self._drop, "corrupt"), self._shared.decoder
        )
        self._connection.reader.start()

    def _withdraw(self) -> None:
        self._latest = None
        if self._shared.redis:
            self._shared.redis.withdraw(self.settings.id)

    def _drop(self, reason: str) -> None:
        self._dropped[reason] += 1

    def _offer(self, connection: Connection, decoded: Decoded) -> None:
        job = partial(self._analyse, connection, connection.session, decoded)
        if self._shared.scheduler.submit(self, job):
            self._drop("overload")
            self.pace.note_drop()

    def _analyse(self, connection: Connection, session: int, decoded: Decoded) -> None:
        with self._working:
            if connection is not self._connection or self.feed.closed:
                return
            previous, self._previous = self._previous, (connection, session, decoded.pts_s)
            gap_s = 0.0
            if previous and previous[:2] == (connection, session):
                gap_s = decoded.pts_s - previous[2]
            else:
                self._pipeline.restart()
            try:
                # Scaling waits until now, so that a dropped frame costs only its decoding.
                frame = connection.shaper.shape(decoded)
                if not connection.can_use(
                    frame, self.settings.frozen_after_s, people=self._occupied
                ):
                    self._drop("degraded")
                    return
                finished = self._pipeline.push(frame)
                # When turns are this far apart, waiting for a successor only makes a result old.
                if gap_s > MAX_CLIP_GAP_S:
                    finished += self._pipeline.flush()
                for analysed in finished:
                    with timed("analytics"):
                        self._record(analysed)
                    with timed("publish"):
                        self._publish(analysed)
            except Exception:  # noqa: BLE001 - One frame must not stop every camera.
                _log.exception("camera %s: a frame could not be analysed", self.settings.id)
                self._drop("error")

    def _publish(self, analysed: Analysed) -> None:
        json = to_json(analysed.result)
        self._occupied = analysed.result["count"] > 0
        self._frames += 1
        self.pace.note_result()
        if self._shared.redis:
            self._shared.redis.frame(self.settings.id, json, self._fresh_s)
        # The feed comes first, so that whoever has a snapshot finds its result there.
        self.feed.append(Entry(analysed.result["frame"], json))
        self._latest = analysed, time.monotonic()
        if analysed.source.arrival_s is not None:
            self._shared.observe_latency(time.time() - analysed.source.arrival_s)

    def _record(self, analysed: Analysed) -> None:
        camera, shared, source = self.settings.id, self._shared, analysed.source
        lasts_s, self._recorded_s = source.pts_s - self._recorded_s, source.pts_s
        if not 0 < lasts_s <= self._fresh_s:
            lasts_s = 1 / (self.settings.fps or DEFAULT_FPS)
        shared.recorder.note(camera, analysed, source.arrival_s or time.time(), lasts_s)
        shared.areas.note(camera, analysed.moves)
        self._keep_totals()
        for key, direction in analysed.moves:
            kind, line = key.split(":")
            if shared.redis and kind == "line":
                moment = {"time": analysed.result["time"], "frame": analysed.result["frame"]}
                crossing = {"line": line, "direction": direction}
                shared.redis.event({"type": "crossing", "camera": camera, **moment, **crossing})

    def _keep_totals(self) -> None:
        self._shared.recorder.journal.keep_totals(self.settings.id, self._pipeline.shapes.totals)
