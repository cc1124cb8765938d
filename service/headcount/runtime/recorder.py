"""Writes history and the journal to the database, from a thread of its own."""

import logging
import threading
import time

from headcount.analytics.periods import HOUR_S
from headcount.runtime.tallies import Tallies
from headcount.store.database import Database, StoreError
from headcount.store.history import History, Retention
from headcount.store.journal import Journal

_log = logging.getLogger(__name__)

_JOURNAL_EVERY_S = 1.0
_HISTORY_EVERY_S = 15.0


class Recorder:
    """`error` is why the last write failed, if it did."""

    def __init__(self, database: Database, retention: Retention) -> None:
        self.history, self.journal = History(database), Journal(database)
        self._retention = retention
        self.tallies, self._writing = Tallies(), threading.Lock()
        self._history_due_s = self._expiry_due_s = 0.0
        self.error: str | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def flush(self, *, history: bool = True) -> None:
        with self._writing:
            try:
                try:
                    self.journal.flush()
                finally:
                    if history:
                        self.tallies.write(self.history.add)
            except StoreError as error:
                self._failed(error)
            else:
                self.error = None if history else self.error

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.flush()

    def _run(self) -> None:
        while not self._closed.wait(_JOURNAL_EVERY_S):
            now_s = time.monotonic()
            history = now_s >= self._history_due_s
            if history:
                self._history_due_s = now_s + _HISTORY_EVERY_S
            self.flush(history=history)
            if now_s >= self._expiry_due_s:
                self._expiry_due_s = now_s + HOUR_S
                self._expire()

    def _expire(self) -> None:
        try:
            for _ in self.history.expire(self._retention, time.time()):
                if self._closed.wait(0.001):
                    return
        except StoreError as error:
            self._failed(error)

    def _failed(self, error: StoreError) -> None:
        if not self.error:
            _log.error("history and totals cannot be stored, and counting goes on: %s", error)
        self.error = str(error)
