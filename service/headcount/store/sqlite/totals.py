"""The totals in the database. They are read from memory, and written by `flush`."""

import threading
from collections.abc import Callable, Iterator, Sequence

from headcount.analytics.area import AreaState
from headcount.events import Event, Update
from headcount.history.buffer import HistoryBuffer
from headcount.history.history import HistoryBatch
from headcount.results import CameraTotals
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Publish
from headcount.store.records import area_record, read_area, read_totals
from headcount.store.sqlite.counters import Counters
from headcount.store.sqlite.database import Database

# A row's owner is a camera's id, or this and an area's.
_AREA = "area:"


class SqliteLedger:
    def __init__(self, camera: str, counters: Counters, history: HistoryBuffer) -> None:
        self.frames = counters.get(camera, "frame", 0)
        self.tracks = counters.get(camera, "track", 1)
        self.totals: CameraTotals = {}
        self.history, self._camera = history, camera
        self._deleted, self._lock = False, threading.Lock()

    def save(self, totals: CameraTotals, gains: HistoryBatch | None = None) -> None:
        with self._lock:
            before, self.totals = self.totals, {} if self._deleted else totals
            self.history.note_totals(self._camera, before, self.totals, gains)

    def delete(self) -> None:
        """The camera may still finish a frame, which must not bring its totals back."""
        self._deleted = True
        self.save({})

    def publish(self, update: Update) -> None:
        """A single process publishes through its sinks alone."""

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        publish(crossings)


class SqliteTotals:
    def __init__(self, database: Database, counters: Counters, history: HistoryBuffer) -> None:
        self._database, self._counters, self._history = database, counters, history
        self._lock = threading.Lock()
        self._ledgers: dict[str, SqliteLedger] = {}
        self.areas: dict[str, AreaState] = {}
        with database.transaction() as stored:
            rows = stored.execute("SELECT owner, totals FROM totals").fetchall()
        for owner, record in rows:
            with database.damaged.skipping(f"the row {owner!r} of the table totals"):
                if owner.startswith(_AREA):
                    self.areas[owner.removeprefix(_AREA)] = read_area(record)
                else:
                    self.ledger(owner).totals = read_totals(record)
        self._written = dict(self.areas)

    def ledger(self, camera: str) -> SqliteLedger:
        with self._lock:
            fresh = SqliteLedger(camera, self._counters, self._history)
            return self._ledgers.setdefault(camera, fresh)

    def of_cameras(self, cameras: Sequence[str]) -> list[CameraTotals]:
        return [ledger.totals if ledger else {} for ledger in map(self._ledgers.get, cameras)]

    def of_areas(self, areas: Sequence[str]) -> list[AreaState]:
        return [self.areas.get(area, AreaState()) for area in areas]

    def change_area(self, area: str, edit: Callable[[AreaState], AreaState]) -> None:
        with self._lock:
            self.areas[area] = edit(self.areas.get(area, AreaState()))

    def person_ids(self, group: str) -> Iterator[int]:
        return self._counters.get(f"group:{group}", "person", 1)

    def forget(self, owner: CameraSettings | AreaSettings) -> None:
        with self._lock:
            if isinstance(owner, AreaSettings):
                self.areas.pop(owner.id, None)
            elif ledger := self._ledgers.pop(owner.id, None):
                ledger.delete()

    def unsaved(self) -> list[str]:
        return [f"area {name}" for name in self._changed()]

    def flush(self, *, everything: bool) -> None:
        """An area's doors follow the cameras' totals, so they are never stored ahead of those."""
        changed = self._changed()
        self._history.flush(everything=everything)
        with self._database.transaction() as database:
            for name, state in changed.items():
                database.execute("DELETE FROM totals WHERE owner = ?", (_AREA + name,))
                if state:
                    row = _AREA + name, area_record(state)
                    database.execute("INSERT INTO totals VALUES (?, ?)", row)
        self._written = {name: state for name, state in (self._written | changed).items() if state}

    def _changed(self) -> dict[str, AreaState | None]:
        with self._lock:
            now = dict.fromkeys(self._written) | self.areas
        return {name: state for name, state in now.items() if state != self._written.get(name)}
