"""A kind of job, and what its function is given."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from headcount.jobs.status import Status
from headcount.pipeline import Analysed
from headcount.runtime.analyser import Analyser
from headcount.runtime.clock import Clock
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.pictures import PictureSet, PictureStore
from headcount.store.protocols import TaughtModels
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

INTERRUPTED = "the service stopped or was restarted, or the camera moved to another worker"
_WAIT_S = 0.2


class Priority(IntEnum):
    """A `LIVE` job starts at its time. Another waits for any but those of a lower priority."""

    LIVE = 0
    HIGH = 1
    LOW = 2


class Kind(NamedTuple):
    """A kind of job.

    Attributes:
        name: That of its function, under which its status is stored.
        works_on: The kind of its set of pictures.
        restarts: How often it is run again, after a restart or on the camera's next worker.
        backlog: How many of the camera's frames may wait for it. Older ones are dropped.
    """

    name: str
    function: Callable[["Job"], None]
    works_on: str
    priority: Priority
    restarts: int
    backlog: int


def job_kind(
    works_on: str, priority: Priority, *, restarts: int = 0, backlog: int = 0
) -> Callable[[Callable[["Job"], None]], Kind]:
    """Make a function a kind of job. It fails by raising a `HeadcountError`."""
    return lambda function: Kind(function.__name__, function, works_on, priority, restarts, backlog)


class Context(NamedTuple):
    """The parts of the service that jobs may use."""

    analyser: Analyser
    pictures: PictureStore
    taught: TaughtModels
    settings: ServerSettings
    clock: Clock


class _StoppedError(Exception):
    pass


class Job:
    """One run of a function, in a thread of its own.

    Once it is stopped, the function is ended from within `frames`, `report`, `step` or `wait`.
    """

    def __init__(self, kind: Kind, files: PictureSet, status: Status, context: Context) -> None:
        self.kind, self.files, self.status, self.context = kind, files, status, context
        self.dropped_frames = 0
        self._frames: deque[tuple[Analysed, float]] = deque(maxlen=kind.backlog)
        self._stopped, self._woken, self._under_way = (threading.Event() for _ in range(3))
        self._thread: threading.Thread | None = None

    @property
    def camera(self) -> CameraSettings:
        """Those that it runs with now."""
        if not (running := self.context.analyser.cameras.get(self.files.camera)):
            raise _StoppedError
        return running.settings

    def frames(self, until_s: float) -> Iterator[tuple[Analysed, float]]:
        """Give each frame that the camera analyses, and when it came. A stop loses none."""
        while True:
            is_over = self._stopped.is_set() or self.context.clock.wall_s() > until_s
            for _ in range(len(self._frames)):
                if (frame := self._frames.popleft())[1] <= until_s:
                    yield frame
            if is_over:
                return self._check()
            self._sleep()

    def report(self, progress: float, stage: str | None = None) -> None:
        """Tell how far it is, from 0 to 1."""
        self._update(progress=round(progress, 3), stage=stage)
        self._check()

    def step(self, progress: float) -> None:
        """Report between steps that compute, and wait a moment if any camera is overloaded."""
        self.report(progress)
        if any(camera.pace.overloaded for camera in self.context.analyser.cameras.values()):
            self.wait()

    def wait(self) -> None:
        """Wait a moment, as between two checks on something else."""
        self._sleep()
        self._check()

    def keep(self, **result: object) -> None:
        """Add to its result, which is stored at once."""
        self._update(result=self.status.result | result)
        self._store()

    def offer(self, analysed: Analysed) -> None:
        """The camera's turn only queues its frame, so a slow disk never holds up the count."""
        if self.kind.backlog and self._thread and not self._stopped.is_set():
            self.dropped_frames += len(self._frames) == self.kind.backlog
            self._frames.append((analysed, self.context.clock.wall_s()))
            self._woken.set()

    @property
    def started(self) -> bool:
        return self._thread is not None

    @property
    def running(self) -> bool:
        return self.started and not self.status.ended

    def start(self, on_end: Callable[[Kind, PictureSet], None]) -> None:
        self._update(state="running", attempts=self.status.attempts + 1)
        run = partial(self._run, on_end)
        self._thread = threading.Thread(target=run, name=self.kind.name, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def await_start(self, timeout_s: float) -> None:
        if self._thread:
            self._under_way.wait(timeout_s)

    def await_end(self, timeout_s: float) -> None:
        if self._thread:
            self._thread.join(timeout_s)

    def _run(self, on_end: Callable[[Kind, PictureSet], None]) -> None:
        name, camera = self.kind.name, self.files.camera
        try:
            self._store()
            self.kind.function(self)
            self._update(state="done", stage=None, progress=1.0)
        except _StoppedError:
            self._update(state="cancelled", stage=None)
        except HeadcountError as error:
            self._update(state="failed", stage=None, error=str(error))
        except Exception:  # noqa: BLE001 - Whatever it was, the job must end.
            _log.exception("camera %s: a %s has failed", camera, name)
            self._update(state="failed", stage=None, error="the log has the cause")
        text = ": ".join(filter(None, (self.status.state, self.status.error)))
        _log.info("camera %s: %s %s", camera, name, text, extra={"camera": camera})
        self._under_way.set()
        on_end(self.kind, self.files)

    def _update(self, **fields: object) -> None:
        self.status = self.status.model_copy(update=fields)

    def _store(self) -> None:
        """One that was stopped may have a successor, whose status it must not replace."""
        if not self._stopped.is_set():
            self.status.write(self.files, self.kind.name)

    def _sleep(self) -> None:
        self._under_way.set()
        self._woken.wait(_WAIT_S)
        self._woken.clear()

    def _check(self) -> None:
        self._under_way.set()
        if self._stopped.is_set() or self.files.camera not in self.context.analyser.cameras:
            raise _StoppedError
