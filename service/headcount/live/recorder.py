"""Gathers history in memory, and writes it and the journal from a thread of its own."""

import logging
import threading
import time
from collections import Counter, defaultdict
from dataclasses import astuple

import numpy as np

from headcount.analytics.periods import HOUR_S, MINUTE_S
from headcount.pipeline import Analysed
from headcount.store.database import Database, StoreError
from headcount.store.history import WHOLE_PICTURE, Heat, History, Retention, Tally, no_heat
from headcount.store.journal import Journal

_log = logging.getLogger(__name__)

_JOURNAL_EVERY_S = 1.0
_HISTORY_EVERY_S = 15.0
# While the disk refuses them, this many tallies wait. Past that they are dropped.
_MAX_WAITING = 100_000


class Recorder:
    """`error` is why the last write failed, if it did."""

    def __init__(self, database: Database, retention: Retention) -> None:
        self.history, self.journal = History(database), Journal(database)
        self._retention = retention
        self._minutes: dict[tuple[str, str, int], Tally] = defaultdict(Tally)
        self._heat: dict[tuple[str, int], Heat] = defaultdict(no_heat)
        self._noting, self._writing = threading.Lock(), threading.Lock()
        self._history_due_s = self._expiry_due_s = 0.0
        self.error: str | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def note(self, camera: str, analysed: Analysed, time_s: float, lasts_s: float) -> None:
        """Take a result that stands for `lasts_s` seconds."""
        result, minute = analysed.result, int(time_s // MINUTE_S) * MINUTE_S
        counts = {WHOLE_PICTURE: result["count"]} | {f"line:{name}": 0 for name in result["lines"]}
        counts |= {f"zone:{name}": zone["count"] for name, zone in result["zones"].items()}
        moves: Counter[tuple[str, str]] = Counter(analysed.moves)
        moves.update((WHOLE_PICTURE, way) for key, way in analysed.moves if key.startswith("line"))
        places = analysed.people.foot / analysed.source.display.size
        places = places[((places >= 0) & (places < 1)).all(1)]
        with self._noting:
            for shape, count in counts.items():
                tally = self._minutes[camera, shape, minute]
                tally.add(lasts_s, count * lasts_s, count, moves[shape, "in"], moves[shape, "out"])
            if len(places):
                heat = self._heat[camera, minute - minute % HOUR_S]
                np.add.at(heat, tuple((places[:, ::-1] * heat.shape).astype(int).T), lasts_s)

    def flush(self, *, history: bool = True) -> None:
        with self._writing:
            try:
                try:
                    self.journal.flush()
                finally:
                    if history:
                        self._write_history()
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

    def _write_history(self) -> None:
        with self._noting:
            minutes, self._minutes = self._minutes, defaultdict(Tally)
            heat, self._heat = self._heat, defaultdict(no_heat)
        try:
            self.history.add(minutes, heat)
        except StoreError:
            if len(minutes) < _MAX_WAITING:
                self._put_back(minutes, heat)
            raise

    def _put_back(
        self, minutes: dict[tuple[str, str, int], Tally], heat: dict[tuple[str, int], Heat]
    ) -> None:
        with self._noting:
            for key, tally in self._minutes.items():
                minutes[key].add(*astuple(tally))
            for hour, cells in self._heat.items():
                heat[hour] += cells
            self._minutes, self._heat = minutes, heat

    def _failed(self, error: StoreError) -> None:
        if not self.error:
            _log.error("history and totals cannot be stored, and counting goes on: %s", error)
        self.error = str(error)
