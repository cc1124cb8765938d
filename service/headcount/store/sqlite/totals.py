"""The totals in the database. They are read from memory, and written by `flush`."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence

from headcount.analytics.area import DoorCount
from headcount.events import Event, Update
from headcount.history.buffer import HistoryBuffer
from headcount.results import CameraTotals, to_json
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Publish
from headcount.store.records import TOTALS, read_totals, totals_record
from headcount.store.sqlite.counters import Counters
from headcount.store.sqlite.database import Database

# A row's owner is a camera's id, or this and an area's.
_AREA = "area:"


class SqliteLedger:
    def __init__(
        self, camera: str, counters: Counters, totals: CameraTotals, history: HistoryBuffer
    ) -> None:
        self.frames = counters.get(camera, "frame", 0)
        self.tracks = counters.get(camera, "track", 1)
        self.totals, self.history = totals, history

    def save(self, totals: CameraTotals, update: Update | None = None) -> None:
        self.totals = totals

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        publish(crossings)


class SqliteTotals:
    def __init__(self, database: Database, counters: Counters, history: HistoryBuffer) -> None:
        self._database, self._counters, self._history = database, counters, history
        self._lock = threading.Lock()
        self._ledgers: dict[str, SqliteLedger] = {}
        self.areas: dict[str, DoorCount] = {}
        with database.transaction() as stored:
            rows = stored.execute("SELECT owner, totals FROM totals").fetchall()
        for owner, record in rows:
            with database.damaged.skipping(f"the row {owner!r} of the table totals"):
                if owner.startswith(_AREA):
                    self.areas[owner.removeprefix(_AREA)] = _read_doors(record)
                else:
                    self.ledger(owner).save(read_totals(record))
        self._written = self._rows()

    def ledger(self, camera: str) -> SqliteLedger:
        with self._lock:
            fresh = SqliteLedger(camera, self._counters, {}, self._history)
            return self._ledgers.setdefault(camera, fresh)

    def of_cameras(self, cameras: Sequence[str]) -> list[CameraTotals]:
        return [ledger.totals if ledger else {} for ledger in map(self._ledgers.get, cameras)]

    def of_areas(self, areas: Sequence[str]) -> list[DoorCount]:
        return [self.areas.get(area, DoorCount()) for area in areas]

    def change_area(self, area: str, edit: Callable[[DoorCount], DoorCount]) -> None:
        with self._lock:
            self.areas[area] = edit(self.areas.get(area, DoorCount()))

    def person_ids(self, group: str) -> Iterator[int]:
        return self._counters.get(f"group:{group}", "person", 1)

    def forget(self, owner: CameraSettings | AreaSettings) -> None:
        with self._lock:
            (self.areas if isinstance(owner, AreaSettings) else self._ledgers).pop(owner.id, None)

    def flush(self) -> None:
        rows = self._rows()
        if rows == self._written:
            return
        with self._database.transaction() as database:
            for owner in self._written.keys() - rows.keys():
                database.execute("DELETE FROM totals WHERE owner = ?", (owner,))
            for owner, row in rows.items():
                if row != self._written.get(owner):
                    database.execute("REPLACE INTO totals VALUES (?, ?)", (owner, row))
        self._written = rows

    def _rows(self) -> dict[str, str]:
        with self._lock:
            rows = {_AREA + name: _doors_record(each) for name, each in self.areas.items()}
            return rows | {n: totals_record(e.totals) for n, e in self._ledgers.items() if e.totals}


def _doors_record(doors: DoorCount) -> str:
    seen = {":".join(door): each for door, each in doors.seen.items()}
    return to_json({"doors": doors.totals, "correction": doors.correction, "seen": seen})


def _read_doors(record: str) -> DoorCount:
    row = json.loads(record)
    doors = TOTALS.validate_python(row["doors"])
    seen = {
        key.partition(":")[::2]: TOTALS.validate_python(each)
        for key, each in row.get("seen", {}).items()
    }
    return DoorCount(doors["in"], doors["out"], doors["since"], int(row.get("correction", 0)), seen)
