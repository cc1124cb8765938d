"""Puts the parts of a single process's store together, and writes them."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from headcount.history.buffer import HistoryBuffer
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Ledger, StoreError
from headcount.store.sqlite.catalogue import SqliteCatalogue
from headcount.store.sqlite.counters import Counters
from headcount.store.sqlite.database import Database
from headcount.store.sqlite.events import SqliteEvents
from headcount.store.sqlite.history import SqliteHistory
from headcount.store.sqlite.models import SqliteModels
from headcount.store.sqlite.outputs import SqliteOutputState
from headcount.store.sqlite.totals import SqliteTotals

_log = logging.getLogger(__name__)

_HISTORY_EVERY_S = 15.0


class SqliteStore:
    """`up` tells whether the last write succeeded."""

    def __init__(
        self,
        folder: Path,
        cameras: Sequence[CameraSettings] = (),
        areas: Sequence[AreaSettings] = (),
    ) -> None:
        """`cameras` and `areas` are those of the config file."""
        database = self.database = Database(folder)
        self.damaged, self.counters = database.damaged, Counters(database)
        self.history = SqliteHistory(database)
        self._buffer = self.area_history = HistoryBuffer(self.history.add)
        self.totals = SqliteTotals(database, self.counters, self._buffer)
        self.events = SqliteEvents(database, self.counters)
        self.outputs = SqliteOutputState(database)
        self.models = SqliteModels(database)
        self.catalogue = SqliteCatalogue(database, self.totals, cameras, areas)
        self._writing, self._history_due_s, self.up = threading.Lock(), 0.0, True

    def ledger(self, camera: str) -> Ledger:
        return self.totals.ledger(camera)

    def flush(self, *, history: bool = True) -> None:
        with self._writing:
            try:
                self.counters.flush()
                self.totals.flush()
                self.events.flush()
                if history or not self.up:
                    self._buffer.flush()
                    self._history_due_s = time.monotonic() + _HISTORY_EVERY_S
            except Exception as error:
                self.up = False
                if isinstance(error, StoreError):
                    text = f"history and totals cannot be stored, and counting goes on: {error}"
                    raise StoreError(text) from error
                raise
            self.up = True

    def flush_due(self) -> None:
        self.flush(history=time.monotonic() >= self._history_due_s)

    def close(self) -> None:
        try:
            self.flush()
            self.counters.close()
        except StoreError as error:
            _log.error("the newest history and totals are lost: %s", error.__cause__)
        finally:
            self.database.close()
