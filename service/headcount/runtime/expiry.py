"""Deletes history that is past its retention."""

import threading

from headcount.history.periods import HOUR_S
from headcount.runtime.clock import Clock
from headcount.store.protocols import History, Retention

# A process that starts with a wrong clock has seen no leap. So each run trusts the clock only this
# far beyond the last, and a long stop is made up for over some hours.
_MAX_ADVANCE_S = 6 * HOUR_S
_PAUSE_S = 0.005


class Expiry:
    def __init__(self, retention: Retention, clock: Clock) -> None:
        self._retention, self._clock = retention, clock
        self._due_s, self._closed = 0.0, threading.Event()

    def run_due(self, history: History) -> None:
        if self._clock.steady_s() < self._due_s or not (now_s := self._clock.believed_s()):
            return
        now_s = min(now_s, (history.expired_s() or now_s) + _MAX_ADVANCE_S)
        # It is set first, so that a run which keeps failing does not advance with each try.
        self._due_s = self._clock.steady_s() + HOUR_S
        for _ in history.expire(self._retention, now_s):
            if self._closed.wait(_PAUSE_S):
                return

    def close(self) -> None:
        self._closed.set()
