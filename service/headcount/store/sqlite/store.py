"""Puts the parts of a single process's store together, and writes them."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from headcount.history.buffer import HistoryBuffer
from headcount.history.history import History
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Ledger, StoreError, UnsavedError
from headcount.store.sqlite.access import SqliteAccess
from headcount.store.sqlite.acknowledgements import SqliteAcknowledgements
from headcount.store.sqlite.catalogue import SqliteCatalogue
from headcount.store.sqlite.counters import Counters
from headcount.store.sqlite.database import Database
from headcount.store.sqlite.events import SqliteEvents
from headcount.store.sqlite.history import SqliteRows
from headcount.store.sqlite.models import SqliteModels
from headcount.store.sqlite.outputs import SqliteOutputState
from headcount.store.sqlite.totals import SqliteTotals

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
        self.access = SqliteAccess(database)
        self.history = History(SqliteRows(database), with_hours=True)
        self._buffer = self.area_history = HistoryBuffer(self.history)
        self.totals = SqliteTotals(database, self.counters, self._buffer)
        self.events = SqliteEvents(database, self.counters)
        self.acknowledgements = SqliteAcknowledgements(database)
        self.outputs = SqliteOutputState(database)
        self.models = SqliteModels(database)
        self.catalogue = SqliteCatalogue(database, self.totals, cameras, areas)
        self._writing, self._history_due_s, self.up = threading.Lock(), 0.0, True

    def ledger(self, camera: str) -> Ledger:
        return self.totals.ledger(camera)

    def flush(self, *, history: bool = True) -> None:
        """Without `history`, only that of cameras whose totals changed is written."""
        with self._writing:
            try:
                self.counters.flush()
                self.totals.flush(everything=history or not self.up)
                self.events.flush()
                if history:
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
        """Counters that cannot be written are no loss, as the next start skips ahead."""
        try:
            self.flush()
            self.counters.close()
        except StoreError as error:
            owners = sorted({*self._buffer.unsaved(), *self.totals.unsaved()})
            events = [f"{count} of the events"] if (count := self.events.unsaved()) else []
            if owners or events:
                raise UnsavedError(error.__cause__ or error, owners, *events) from error
        finally:
            self.database.close()
