"""Stores the retention that a process was given, and deletes history that is past it."""

import logging
import math
import threading

from headcount.history.periods import DAY_S, HOUR_S
from headcount.history.retention import DEFAULT_DAYS, Retention, store_retention
from headcount.history.rows import HistoryRows
from headcount.history.sales import expire_sales
from headcount.runtime.clock import Clock
from headcount.settings.server import ServerSettings

_log = logging.getLogger(__name__)

# A process that starts with a wrong clock has seen no leap. So each run trusts the clock only this
# far beyond the last, and a long stop is made up for over some hours.
_MAX_ADVANCE_S = 6 * HOUR_S
_PAUSE_S = 0.005
_LAST_RUN = "expired_s"


class Expiry:
    def __init__(self, settings: ServerSettings, clock: Clock) -> None:
        given = DEFAULT_DAYS.keys() & settings.model_fields_set
        self._given_days, self._clock = {name: getattr(settings, name) for name in given}, clock
        self._retention: Retention | None = None
        self._due_s, self._closed = 0.0, threading.Event()

    def retention(self, rows: HistoryRows) -> Retention:
        """Give what holds now. A process that started later may have been given other days."""
        before, now_s = self._retention, self._clock.wall_s()
        self._retention = store_retention(rows, self._given_days, now_s, replace=not before)
        if self._retention != before:
            days = [
                f"--{name.replace('_', '-')} {limit.days:g}"
                + (" by default" if math.isfinite(limit.since_s) else "")
                for name, limit in zip(DEFAULT_DAYS, self._retention, strict=True)
            ]
            _log.info("retention: %s", ", ".join(days))
        return self._retention

    def run_due(self, rows: HistoryRows) -> None:
        if self._clock.steady_s() < self._due_s or not (now_s := self._clock.believed_s()):
            return
        retention = self.retention(rows)
        # In this order, a damaged note loses.
        now_s = min(now_s, rows.notes().get(_LAST_RUN, now_s) + _MAX_ADVANCE_S)
        # It is set first, so that a run which keeps failing does not advance with each try.
        self._due_s = self._clock.steady_s() + HOUR_S
        rows.note({_LAST_RUN: now_s})
        expire_sales(rows.sales, retention.history.since_s, now_s - retention.history.days * DAY_S)
        for _ in rows.delete(retention.deletions(now_s)):
            if self._closed.wait(_PAUSE_S):
                return

    def close(self) -> None:
        self._closed.set()
