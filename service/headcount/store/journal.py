"""Totals and recent events. They are read from memory, and written when `flush` is called."""

import json
import threading
from collections import deque
from collections.abc import Mapping
from typing import Any

from headcount.results import Totals, to_json
from headcount.store.database import Database

KEPT_EVENTS = 10_000
Event = dict[str, Any]


class Journal:
    """An owner of totals is a camera's id, or `area:` and an area's."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        with database.transaction() as stored:
            rows = stored.execute("SELECT owner, totals FROM totals").fetchall()
            events = stored.execute("SELECT event FROM events ORDER BY id").fetchall()
        self._totals: dict[str, Mapping[str, Totals]] = {key: json.loads(t) for key, t in rows}
        self._written = dict(self._totals)
        self._events: deque[Event] = deque((json.loads(each) for (each,) in events), KEPT_EVENTS)
        self._newest = self._newest_written = self._events[-1]["id"] if events else 0

    def owners(self) -> list[str]:
        return list(self._totals)

    def totals(self, owner: str) -> Mapping[str, Totals]:
        return self._totals.get(owner, {})

    def keep_totals(self, owner: str, totals: Mapping[str, Totals]) -> None:
        """They must not be changed afterwards."""
        with self._lock:
            if totals:
                self._totals[owner] = totals
            else:
                self._totals.pop(owner, None)

    def events(self) -> list[Event]:
        with self._lock:
            return list(self._events)

    def add_event(self, event: Event) -> None:
        """Its `id` must be higher than the last one's."""
        with self._lock:
            self._events.append(event)
            self._newest = event["id"]

    def flush(self) -> None:
        """Call it from one thread at a time. What fails to be written waits for the next call."""
        with self._lock:
            totals, newest, written = dict(self._totals), self._newest, self._newest_written
            events = list(self._events) if newest > written else []
        if totals == self._written and not events:
            return
        changed = [(k, to_json(each)) for k, each in totals.items() if each != self._written.get(k)]
        with self._database.transaction() as database:
            gone = [(owner,) for owner in self._written.keys() - totals.keys()]
            database.executemany("DELETE FROM totals WHERE owner = ?", gone)
            database.executemany("REPLACE INTO totals VALUES (?, ?)", changed)
            new = [(each["id"], to_json(each)) for each in events if each["id"] > written]
            database.executemany("REPLACE INTO events VALUES (?, ?)", new)
            if events:
                database.execute("DELETE FROM events WHERE id < ?", (events[0]["id"],))
        self._written, self._newest_written = totals, newest
