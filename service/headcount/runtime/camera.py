"""One running camera, from its frames to its published results."""

import logging
import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

from av.codec.hwaccel import HWAccel

from headcount.events import Event, Update, crossing
from headcount.inference.backend import Model
from headcount.inference.detector import MAX_CLIP_GAP_S
from headcount.inference.jobs import Inferred, Job
from headcount.ingest.faults import Fault
from headcount.ingest.frames import Decoded, FrameShaper
from headcount.outputs.sink import Sink
from headcount.pipeline import Analysed, Pipeline
from headcount.results import to_json
from headcount.runtime.clock import Clock
from headcount.runtime.connection import Connection
from headcount.runtime.fair_lock import FairLock
from headcount.runtime.groups import Groups
from headcount.runtime.models import Models
from headcount.runtime.pace import Pace
from headcount.runtime.recorder import Recorder
from headcount.runtime.scheduler import Scheduler
from headcount.runtime.shedding import Shedding
from headcount.runtime.supervisor import Task
from headcount.runtime.turns import Turn
from headcount.settings.camera import (
    DEFAULT_FPS,
    AnalysisSettings,
    CameraSettings,
    Stage,
    settings_up_to,
)
from headcount.settings.hosts import AllowedHosts
from headcount.stages import timed
from headcount.status import CameraEntry, CameraState, Health
from headcount.store.protocols import Ledger

_log = logging.getLogger(__name__)

_FRESH_S = 5.0
_ERRORS_IN_A_ROW = 3
# The settings that only the pipeline reads. Changing them needs no new connection.
_APPLIED_IN_PLACE = {"name", "self_teaching", *AnalysisSettings.model_fields} - {"fps"}
# Tracks are kept in the pixels that these make, so they end when one changes.
_FRAMING = settings_up_to(Stage.FRAMING)


@dataclass(frozen=True)
class Resources:
    """What all cameras use."""

    model: Model
    groups: Groups
    scheduler: Scheduler[Turn]
    inference: Task
    sinks: Sequence[Sink]
    observe_latency: Callable[[float], None]
    decoder: HWAccel | None
    hosts: AllowedHosts
    clock: Clock
    shedding: Shedding
    models: Models


class Camera:
    def __init__(
        self, settings: CameraSettings, shared: Resources, ledger: Ledger, delay_s: float
    ) -> None:
        """`delay_s` is that of its `Sampler`."""
        self.settings, self._shared, self._ledger = settings, shared, ledger
        self._delay_s = delay_s
        gallery = shared.groups.gallery(settings.group)
        self._pipeline = Pipeline(
            settings.id,
            shared.model,
            settings,
            gallery,
            ledger.frames,
            ledger.tracks,
            ledger.totals,
        )
        self._model, self._has_model = shared.model, False
        self._stopped = self._frame_waits = self._sheds = False
        # Held while a frame is analysed, so that none is published after a stop or a change.
        self._working = FairLock()
        self._latest: tuple[Analysed, float] | None = None
        self._moved_view: Decoded | None = None
        self._previous: tuple[Connection, int, float] | None = None
        # Its shapes may have been edited while it did not run.
        ledger.save(self._pipeline.shapes.totals)
        self._recorder = Recorder(ledger.history, shared.clock)
        self._frames, self._occupied, self._errors_in_a_row = 0, False, 0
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
            if any(getattr(self.settings, name) != getattr(settings, name) for name in _FRAMING):
                self._connection.shaper = FrameShaper(settings)
                self._pipeline.restart()
            if self._connection.monitor.configure(settings):
                self._pipeline.restart()
            self.settings = settings
            self._configure(sheds=self._sheds)
            self._ledger.save(self._pipeline.shapes.totals)
            if old != new:
                self._connection.close()
                self._withdraw()
                self._connect()

    def stop_reading(self) -> None:
        self._connection.reader.stop()

    def stop(self) -> None:
        with self._working:
            self._connection.close()
            self._stopped = True
            self._pipeline.restart()
            self._withdraw()

    def join(self, timeout_s: float) -> None:
        self._connection.reader.join(timeout_s)

    def health(self) -> Health:
        health = self._connection.health()
        if health.status == "online" and self._errors_in_a_row >= _ERRORS_IN_A_ROW:
            return Health("degraded", "its frames cannot be analysed; the log has the cause")
        return health

    def fresh(self) -> Analysed | None:
        """Give the newest result, unless it is too old to be true."""
        latest = self._latest
        if not latest or self.health().status != "online":
            return None
        analysed, stale_s = latest
        return analysed if time.monotonic() < stale_s else None

    def moved_view(self) -> Decoded | None:
        """Give the newest picture of a camera that has moved, on which to redraw its shapes."""
        return self._moved_view if self.health().error is Fault.MOVED else None

    def entry(self) -> CameraEntry:
        fresh, choice = self.fresh(), self._shared.models.choice(self.settings.model)
        state = CameraState(
            *self.health(),
            fps=self.pace.fps,
            overloaded=self.pace.overloaded,
            frames=self._frames,
            dropped=dict(self._dropped),
            result=fresh.result | {"heads": []} if fresh else None,
            model_error=choice.error if choice else None,
            watches_flow=any(rule.line for rule in self.settings.alerts),
        )
        if (gallery := self._shared.groups.galleries.get(self.settings.group or "")) is not None:
            seen, held = gallery.visitors(), len(gallery)
            state = replace(state, visitors=seen["count"], since=seen["since"], remembered=held)
        return CameraEntry(self.settings, state, self._pipeline.shapes.totals)

    def tend(self) -> None:
        self._connection.reader.key_frames_within_s = self._shared.shedding.key_frames_for(
            self.pace.fps, urgent=self._is_urgent
        )
        health = self.health()
        self._recorder.record_missed(
            self.settings, self._dropped, offline=health.status == "offline"
        )
        self._report_overload()
        self._report_health(health)

    def _report_health(self, health: Health) -> None:
        """Log the status if it changed, and withdraw a result that it makes untrue."""
        if health == self._reported:
            return
        self._reported = health
        level = logging.WARNING if health.error else logging.INFO
        about = {"camera": self.settings.id, "status": health.status}
        text = ": ".join(filter(None, health))
        _log.log(level, "camera %s: %s", self.settings.id, text, extra=about)
        if health.error:
            self._withdraw()

    def _report_overload(self) -> None:
        overloaded, before = self.pace.overloaded, self._reported_overload
        self._reported_overload = overloaded
        if overloaded and not before:
            _log.warning("camera %s: the machine is overloaded and drops frames", self.settings.id)

    @property
    def _is_urgent(self) -> bool:
        """A lost frame may cost it a crossing or delay an alert. Others only count less often."""
        return bool(self.settings.lines or self.settings.alerts)

    @property
    def _fresh_s(self) -> float:
        """A result holds for this long after its frame arrived."""
        return max(_FRESH_S, 3 / (self.settings.fps or DEFAULT_FPS))

    def _configure(self, *, sheds: bool) -> None:
        """A group keeps its re-ID, because it would count the same visitors again without."""
        settings, self._sheds = self.settings, sheds
        if sheds and not settings.group:
            settings = settings.model_copy(update={"reid": False})
        self._pipeline.configure(settings, self._shared.groups.gallery(settings.group))

    def _take_model(self) -> bool:
        """While a model is being loaded, the one before it counts on. Tell whether there is one."""
        if choice := self._shared.models.choice(self.settings.model):
            self._pipeline.use(choice.model)
            self._model, self._has_model = choice.model, True
        return self._has_model

    def _connect(self) -> None:
        shared = self._shared
        self._connection = Connection(
            self.settings, self._offer, self._drop, shared.decoder, shared.hosts, self._delay_s
        )
        self._connection.reader.start()

    def _withdraw(self) -> None:
        self._latest = None
        self._tell(Update(self.settings.id))

    def _tell(self, update: Update) -> None:
        if update.crossings:
            self._ledger.release(update.crossings, self._tell_crossings)
        self._ledger.publish(update)
        for sink in self._shared.sinks:
            sink.on_result(update)

    def _tell_crossings(self, crossings: Sequence[Event]) -> None:
        for sink in self._shared.sinks:
            sink.on_crossings(crossings)

    def _drop(self, reason: str) -> None:
        self._dropped[reason] += 1
        if reason == "overload":
            self.pace.note_drop()

    def _offer(self, connection: Connection, decoded: Decoded) -> None:
        turn = self._analyse(connection, connection.session, decoded)
        if self._shared.scheduler.submit(self, turn, urgent=self._is_urgent):
            self._drop("overload")

    def _analyse(self, connection: Connection, session: int, decoded: Decoded) -> Turn:
        inference = self._shared.inference
        with self._working:
            if connection is not self._connection or self._stopped or not self._take_model():
                return
            try:
                if (sheds := self._shared.shedding.level > 0) != self._sheds:
                    self._configure(sheds=sheds)
                results = yield from self._results(connection, session, decoded)
                with timed("analytics"):
                    gains = self._recorder.gains(results, self.settings, self._fresh_s)
                    self._ledger.save(self._pipeline.shapes.totals, gains)
                for analysed in results:
                    self._errors_in_a_row = 0
                    with timed("publish"):
                        self._publish(analysed)
                    inference.succeeded()
            except Exception as error:  # noqa: BLE001 - One frame must not stop every camera.
                inference.failed(error, f"camera {self.settings.id}")
                self._errors_in_a_row += 1
                self._drop("error")

    def _results(
        self, connection: Connection, session: int, decoded: Decoded
    ) -> Generator[tuple[Model, Job], Inferred, list[Analysed]]:
        previous, self._previous = self._previous, (connection, session, decoded.pts_s)
        goes_on = previous is not None and previous[:2] == (connection, session)
        gap_s = decoded.pts_s - previous[2] if previous and goes_on else 0.0
        # A frame that waited this long for its successor must not come out as new.
        if not goes_on or (self._frame_waits and gap_s > self._fresh_s):
            self._pipeline.restart()
        # Scaling waits until now, so that a dropped frame costs only its decoding.
        frame = connection.shaper.shape(decoded)
        with timed("analytics"):
            frame = connection.monitor.inspect(frame, people=self._occupied)
        usable, finished = connection.monitor.fault is None, []
        self._moved_view = frame.source if connection.monitor.fault is Fault.MOVED else None
        if usable:
            job = self._pipeline.prepare(frame)
            finished = self._pipeline.finish(job, (yield self._model, job))
        else:
            self._drop("degraded")
        # When turns are far apart, or none can be used, waiting only makes a result old.
        self._frame_waits = usable and gap_s <= MAX_CLIP_GAP_S
        return finished if self._frame_waits else finished + self._pipeline.flush()

    def _publish(self, analysed: Analysed) -> None:
        result, camera = analysed.result, self.settings.id
        self._occupied = result["count"] > 0
        self._frames += 1
        self.pace.note_result()
        crossings = [crossing(result, *each) for each in analysed.figures.crossings]
        age_s = max(time.time() - (analysed.source.arrival_s or math.inf), 0)
        # This comes first, so that whoever has a snapshot finds its result among the recent ones.
        self._tell(
            Update(camera, result, to_json(result), self._fresh_s - age_s, crossings, analysed)
        )
        self._latest = analysed, time.monotonic() + self._fresh_s - age_s
        self._shared.observe_latency(age_s)
