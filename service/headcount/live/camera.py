"""One running camera, from its frames to its published results."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from av.codec.hwaccel import HWAccel

from headcount.inference.backend import Model
from headcount.ingest.frames import Decoded
from headcount.live.connection import Connection, Health
from headcount.live.groups import Groups
from headcount.live.pace import Pace
from headcount.live.scheduler import Scheduler
from headcount.pipeline import MAX_CLIP_GAP_S, Analysed, Pipeline
from headcount.publish.feed import Entry, Feed
from headcount.publish.metrics import CameraFigures
from headcount.publish.redis_streams import RedisPublisher
from headcount.results import FrameResult, timestamp, to_json
from headcount.settings.camera import DEFAULT_FPS, CameraSettings
from headcount.stages import timed
from headcount.store.counter import DurableCounter
from headcount.store.database import Database

_log = logging.getLogger(__name__)

_FRESH_S = 5.0
# The settings that only the pipeline reads. Changing them needs no new connection.
_APPLIED_IN_PLACE = {"name", "threshold", "zones", "lines", "reid", "carry", "group"}


@dataclass(frozen=True)
class Shared:
    """What all cameras use."""

    model: Model
    database: Database
    groups: Groups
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
        self._pipeline = Pipeline(
            settings.id, shared.model, settings, gallery, self._numbers, self._track_ids
        )
        self.feed = Feed(self._numbers.upcoming)
        # Held while a frame is analysed, so that none is published after a stop or a change.
        self._working = threading.Lock()
        self._latest: tuple[Analysed, float] | None = None
        self._previous: tuple[Connection, int, float] | None = None
        self._frames = 0
        self.pace = Pace(time.monotonic)
        self._dropped = dict.fromkeys(("overload", "corrupt", "error"), 0)
        self._crossings: dict[tuple[str, str], int] = {}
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
            self._crossings,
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
        self._event("status", timestamp(time.time()), **health._asdict())
        if health.status == "offline":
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
                finished = self._pipeline.push(connection.shaper.shape(decoded))
                # When turns are this far apart, waiting for a successor only makes a result old.
                if gap_s > MAX_CLIP_GAP_S:
                    finished += self._pipeline.flush()
                for analysed in finished:
                    with timed("publish"):
                        self._publish(analysed)
            except Exception:  # noqa: BLE001 - One frame must not stop every camera.
                _log.exception("camera %s: a frame could not be analysed", self.settings.id)
                self._drop("error")

    def _publish(self, analysed: Analysed) -> None:
        json = to_json(analysed.result)
        self._note_crossings(analysed.result)
        self._frames += 1
        self.pace.note_result()
        if self._shared.redis:
            self._shared.redis.frame(self.settings.id, json, self._fresh_s)
        self._latest = analysed, time.monotonic()
        self.feed.append(Entry(analysed.result["frame"], json))
        if analysed.source.arrival_s is not None:
            self._shared.observe_latency(time.time() - analysed.source.arrival_s)

    def _note_crossings(self, result: FrameResult) -> None:
        crossings: dict[tuple[str, str], int] = {}
        for line, totals in result["lines"].items():
            crossings |= {(line, "in"): totals["in"], (line, "out"): totals["out"]}
        for (line, direction), total in crossings.items():
            for _ in range(total - self._crossings.get((line, direction), 0)):
                self._event(
                    "crossing",
                    result["time"],
                    frame=result["frame"],
                    line=line,
                    direction=direction,
                )
        self._crossings = crossings

    def _event(self, kind: str, moment: str | None, **details: object) -> None:
        if self._shared.redis:
            self._shared.redis.event(
                {"type": kind, "camera": self.settings.id, "time": moment, **details}
            )
