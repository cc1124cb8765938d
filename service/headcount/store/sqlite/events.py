"""The events in the database. They are read from memory, and written by `flush`."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import takewhile

from headcount.events import AlertKey, Event
from headcount.results import to_json
from headcount.status import Health
from headcount.store.protocols import KEPT_EVENTS
from headcount.store.records import read_event
from headcount.store.sqlite.counters import Counters
from headcount.store.sqlite.database import Database


class SqliteEvents:
    """Statuses are not stored, because every camera connects anew after a restart."""

    def __init__(self, database: Database, counters: Counters) -> None:
        self._database, self._lock = database, threading.Lock()
        with database.transaction() as stored:
            events = stored.execute("SELECT id, event FROM events ORDER BY id").fetchall()
            alerts = stored.execute("SELECT rowid, event FROM alerts").fetchall()
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        for number, record in events:
            with database.damaged.skipping(f"the row {number} of the table events"):
                self._events.append(read_event(record))
        firing: dict[AlertKey, Event | None] = {}
        for number, record in alerts:
            with database.damaged.skipping(f"the row {number} of the table alerts"):
                event = read_event(record)
                firing[AlertKey(event["camera"], event["area"], event["alert"])] = event
        self._alerts: Mapping[AlertKey, Event | None] = firing
        self._statuses: Mapping[str, Health] = {}
        self._ids = counters.get("events:", "event", 1)
        self._ids.upcoming = max(self._ids.upcoming, events[-1][0] + 1 if events else 1)
        self._unwritten = self._ids.upcoming

    def recent(self, after: int = 0) -> list[Event]:
        with self._lock:
            return [*takewhile(lambda event: event["id"] > after, reversed(self._events))][::-1]

    def next_id(self) -> int:
        return self._ids.upcoming

    def alerts(self) -> Mapping[AlertKey, Event | None]:
        return self._alerts

    def statuses(self) -> Mapping[str, Health]:
        return self._statuses

    def append(
        self,
        events: Sequence[Event],
        alerts: Mapping[AlertKey, Event | None],
        statuses: Mapping[str, Health],
    ) -> bool:
        with self._lock:
            self._events += events
            self._alerts, self._statuses = alerts, statuses
            if events:
                self._ids.upcoming = events[-1]["id"] + 1
        return True

    def unsaved(self) -> int:
        return len(self.recent(self._unwritten - 1))

    def flush(self) -> None:
        with self._lock:
            if (upcoming := self._ids.upcoming) == self._unwritten:
                return
            events, alerts = list(self._events), self._alerts
        new = [(each["id"], to_json(each)) for each in events if each["id"] >= self._unwritten]
        with self._database.transaction() as database:
            database.executemany("REPLACE INTO events VALUES (?, ?)", new)
            database.execute("DELETE FROM events WHERE id < ?", (events[0]["id"],))
            database.execute("DELETE FROM alerts")
            firing = [(to_json(event),) for event in alerts.values() if event]
            database.executemany("INSERT INTO alerts VALUES (?)", firing)
        self._unwritten = upcoming
