"""One running camera, from its frames to its published results."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from av.codec.hwaccel import HWAccel

from headcount.inference.backend import Model
from headcount.ingest.frames import Decoded
from headcount.outputs.metrics import CameraFigures
from headcount.pipeline import MAX_CLIP_GAP_S, Analysed, Pipeline
from headcount.results import to_json
from headcount.runtime.connection import Connection, Health
from headcount.runtime.fair_lock import FairLock
from headcount.runtime.groups import Groups
from headcount.runtime.outlet import Outlet
from headcount.runtime.pace import Pace
from headcount.runtime.scheduler import Scheduler
from headcount.settings.camera import DEFAULT_FPS, AnalysisSettings, CameraSettings
from headcount.settings.hosts import AllowedHosts
from headcount.stages import timed

_log = logging.getLogger(__name__)

_FRESH_S = 5.0
_TEARDOWN_S = 1.0
# The settings that only the pipeline reads. Changing them needs no new connection.
_APPLIED_IN_PLACE = {"name", *AnalysisSettings.model_fields} - {
    "fps",
    "max_side",
    "crop",
    "rotate",
    "aspect",
}


@dataclass(frozen=True)
class Shared:
    """What all cameras use."""

    model: Model
    groups: Groups
    scheduler: Scheduler
    observe_latency: Callable[[float], None]
    decoder: HWAccel | None
    hosts: AllowedHosts


class Camera:
    def __init__(self, settings: CameraSettings, shared: Shared, outlet: Outlet) -> None:
        self.settings, self._shared, self._outlet = settings, shared, outlet
        gallery = shared.groups.gallery(settings.group)
        self._pipeline = Pipeline(
            settings.id,
            shared.model,
            settings,
            gallery,
            outlet.frames,
            outlet.tracks,
            outlet.totals,
        )
        self._stopped = False
        # Held while a frame is analysed, so that none is published after a stop or a change.
        self._working = FairLock()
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
            self._outlet.keep_totals(self._pipeline.shapes.totals)
            if old != new:
                self._connection.close()
                self._withdraw()
                self._connect()

    def stop(self) -> None:
        with self._working:
            self._connection.close()
            self._stopped = True
            self._pipeline.restart()
            self._withdraw()
            self._outlet.close()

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
            self.pace.fps,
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
        about = {"camera": self.settings.id, "status": health.status}
        text = ": ".join(filter(None, health))
        _log.log(level, "camera %s: %s", self.settings.id, text, extra=about)
        self._outlet.report(health)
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
        shared, on_damage = self._shared, partial(self._drop, "corrupt")
        self._connection = Connection(
            self.settings, self._offer, on_damage, shared.decoder, shared.hosts
        )
        self._connection.reader.start()

    def _withdraw(self) -> None:
        self._latest = None
        self._outlet.withdraw()

    def _drop(self, reason: str) -> None:
        self._dropped[reason] += 1

    def _offer(self, connection: Connection, decoded: Decoded) -> None:
        job = partial(self._analyse, connection, connection.session, decoded)
        if self._shared.scheduler.submit(self, job):
            self._drop("overload")
            self.pace.note_drop()

    def _analyse(self, connection: Connection, session: int, decoded: Decoded) -> None:
        with self._working:
            if connection is not self._connection or self._stopped:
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
        # This comes first, so that whoever has a snapshot finds its result among the recent ones.
        self._outlet.publish(analysed, json, self._fresh_s)
        self._latest = analysed, time.monotonic()
        if analysed.source.arrival_s is not None:
            self._shared.observe_latency(time.time() - analysed.source.arrival_s)

    def _record(self, analysed: Analysed) -> None:
        pts_s = analysed.source.pts_s
        lasts_s, self._recorded_s = pts_s - self._recorded_s, pts_s
        if not 0 < lasts_s <= self._fresh_s:
            lasts_s = 1 / (self.settings.fps or DEFAULT_FPS)
        self._outlet.record(analysed, lasts_s)
        self._outlet.keep_totals(self._pipeline.shapes.totals)


def await_teardown(stopped: Iterable[Camera]) -> None:
    """Give readers a moment to end their RTSP sessions, of which cameras allow only a few."""
    deadline_s = time.monotonic() + _TEARDOWN_S
    for camera in stopped:
        camera.join(max(deadline_s - time.monotonic(), 0))
