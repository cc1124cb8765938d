"""Runs background work. A failure is logged, counted and retried; one that lasts fails a probe."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from headcount.runtime.errors import UnavailableError
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

# A failure lasts when it has come this often in a row, over this long.
_LASTING_FAILURES, _LASTING_S = 3, 5.0
# One that has not come again in this long is over. Until then, the same is not logged again.
_FORGET_S = 60.0
# Building a TensorRT engine takes minutes.
_HUNG_S = 900.0
_RETRY_S = 0.5, 10.0
_JOIN_S = 3.0


class Task:
    """One kind of background work.

    A `HeadcountError` has its cause outside, such as a full disk, so a restart would not help.
    But work that is `self_contained` depends on nothing outside.
    """

    def __init__(self, name: str, clock: Callable[[], float], *, self_contained: bool) -> None:
        self.name, self._clock, self._self_contained = name, clock, self_contained
        self.failures = self._in_a_row = 0
        self._first_s = self._last_s = 0.0
        self._cause, self._outside = "", True
        self._logged: tuple[str, float] | None = None
        self._running_since_s: dict[int, float] = {}
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def failing(self) -> bool:
        return self._in_a_row > 0 and self._clock() - self._last_s < _FORGET_S

    def succeeded(self) -> None:
        if self._lasts():
            _log.info("%s: works again", self.name)
        self._in_a_row = 0

    def failed(self, error: Exception, subject: str | None = None) -> None:
        now_s, self._outside = self._clock(), isinstance(error, HeadcountError)
        # Probes need no token, and an unknown error's text may hold anything.
        self._cause = str(error) if self._outside else f"failed with {type(error).__name__}"
        if not self.failing:
            self._first_s, self._in_a_row = now_s, 0
        self.failures, self._in_a_row, self._last_s = self.failures + 1, self._in_a_row + 1, now_s
        if not (self._logged and self._logged[0] == self._cause and now_s < self._logged[1]):
            self._logged, trace = (self._cause, now_s + _FORGET_S), None if self._outside else error
            _log.error("%s: %s", subject or self.name, self._cause, exc_info=trace)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._running_since_s[threading.get_ident()] = self._clock()
        try:
            yield
        finally:
            del self._running_since_s[threading.get_ident()]

    def problem(self, *, for_restart: bool) -> str | None:
        if any(self._clock() - each > _HUNG_S for each in self._running_since_s.copy().values()):
            return f"{self.name}: hangs"
        restart_helps = self._self_contained or not self._outside
        if self._lasts() and (restart_helps or not for_restart):
            return f"{self.name}: {self._cause}"
        return None

    def start(self, interval_s: float, step: Callable[[], None]) -> None:
        self._thread = threading.Thread(
            target=self._run, args=(interval_s, step), name=self.name, daemon=True
        )
        self._thread.start()

    def stop(self, timeout_s: float | None = _JOIN_S) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join(timeout_s)

    def _lasts(self) -> bool:
        often = self._in_a_row >= _LASTING_FAILURES
        return self.failing and often and self._last_s - self._first_s >= _LASTING_S

    def _run(self, interval_s: float, step: Callable[[], None]) -> None:
        wait_s = 0.0
        while not self._stopped.wait(wait_s):
            try:
                with self.running():
                    step()
            except Exception as error:  # noqa: BLE001 - Whatever it was, the work must go on.
                self.failed(error)
                wait_s = min(max(interval_s, _RETRY_S[0]), _RETRY_S[1])
            else:
                self.succeeded()
                wait_s = interval_s


class Supervisor:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.tasks: list[Task] = []

    def task(self, name: str, *, self_contained: bool = False) -> Task:
        """Give a task for work that has threads of its own, and reports how it goes."""
        self.tasks.append(task := Task(name, self._clock, self_contained=self_contained))
        return task

    def repeat(self, name: str, interval_s: float, step: Callable[[], None]) -> Task:
        """Run a step now, and then again after each interval."""
        (task := self.task(name)).start(interval_s, step)
        return task

    def check(self, *, for_restart: bool) -> None:
        """Raise the failures that last; `for_restart`, only those that a restart may cure."""
        if problems := [p for task in self.tasks if (p := task.problem(for_restart=for_restart))]:
            raise UnavailableError("; ".join(problems))

    def close(self) -> None:
        deadline_s = time.monotonic() + _JOIN_S
        for task in self.tasks:
            task.stop(0)
        for task in self.tasks:
            task.stop(max(deadline_s - time.monotonic(), 0))
