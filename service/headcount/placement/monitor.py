"""Watches every camera of this process, and checks one when it is asked to."""

import threading
from dataclasses import dataclass, field

from headcount.events import Update
from headcount.ingest.faults import Fault
from headcount.outputs.sink import Sink
from headcount.placement.findings import DARK, Finding, findings, hidden_shapes
from headcount.placement.paths import WINDOW_S
from headcount.placement.watch import Watch
from headcount.runtime.analyser import Analyser
from headcount.runtime.clock import Clock


@dataclass(frozen=True)
class Placement:
    """`watched_s` and `people`, the tracks that walked, tell how much the findings rest on."""

    watched_s: int
    people: int
    findings: list[Finding]


@dataclass
class _Watched:
    url: str | None = field(repr=False)
    heard_s: float
    watch: Watch = field(default_factory=Watch)
    lock: threading.Lock = field(default_factory=threading.Lock)


class PlacementMonitor(Sink):
    """What has been seen of each camera in the last minutes."""

    def __init__(self, analyser: Analyser, clock: Clock) -> None:
        self._analyser, self._clock = analyser, clock
        self._watched: dict[str, _Watched] = {}
        # One check at a time leaves the cameras most of the machine.
        self._checking = threading.Lock()

    def on_result(self, update: Update) -> None:
        if not update.analysed:
            return
        camera, now_s = update.camera, self._clock.steady_s()
        if not (watched := self._current(camera)):
            watched = self._watched[camera] = _Watched(self._url(camera), now_s)
        with watched.lock:
            watched.heard_s = now_s
            watched.watch.note(update.analysed)

    def forget(self) -> None:
        """Let go of the cameras that have left, or have long been silent."""
        for camera in list(self._watched):
            if not self._current(camera):
                self._watched.pop(camera, None)

    def check(self, camera_id: str) -> Placement:
        camera, settings = self._analyser.pictured(camera_id)
        # Pictures that are black all over are never analysed.
        if camera.health().error is Fault.BLACK:
            return Placement(0, 0, [*hidden_shapes(settings, None), DARK])
        watched = self._current(camera_id) or _Watched(None, 0)
        with self._checking:
            with watched.lock:
                seen = watched.watch.seen(settings)
            hidden = list(hidden_shapes(settings, seen))
            if not seen:
                return Placement(0, 0, hidden)
            choice = self._analyser.models.choice(settings.model)
            model = choice.model if choice else self._analyser.model
            found = findings(seen, settings, model, overloaded=camera.pace.overloaded)
            return Placement(round(seen.watched_s), len(seen.walks), hidden + found)

    def _url(self, camera: str) -> str | None:
        running = self._analyser.cameras.get(camera)
        return running.settings.url if running else None

    def _current(self, camera: str) -> _Watched | None:
        watched = self._watched.get(camera)
        if not watched or watched.url != self._url(camera):
            return None
        return watched if self._clock.steady_s() - watched.heard_s < WINDOW_S else None
