"""Acknowledgements in the database. They are read from memory, which no backup holds up."""

import threading
from collections.abc import Sequence

from headcount.events import Acknowledgement
from headcount.results import to_json
from headcount.store.protocols import KEPT_EVENTS
from headcount.store.records import read_acknowledgement
from headcount.store.sqlite.database import Database


class SqliteAcknowledgements:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        # Replaced, never changed in place, so that reading needs no lock.
        self._kept: dict[int, Acknowledgement] = {}
        with database.transaction() as stored:
            rows = stored.execute("SELECT event, record FROM acknowledgements").fetchall()
        for event, record in rows:
            with database.damaged.skipping(f"the row {event} of the table acknowledgements"):
                self._kept[event] = read_acknowledgement(record)

    def of(self, events: Sequence[int]) -> dict[int, Acknowledgement]:
        kept = self._kept
        return {event: kept[event] for event in events if event in kept}

    def add(self, event: int, acknowledgement: Acknowledgement) -> None:
        with self._lock:
            kept = {event: acknowledgement} | self._kept
            kept = {each: kept[each] for each in {event, *sorted(kept)[-KEPT_EVENTS:]}}
            with self._database.transaction() as database:
                row = event, to_json(kept[event])
                database.execute("REPLACE INTO acknowledgements VALUES (?, ?)", row)
                dropped = [(each,) for each in self._kept.keys() - kept.keys()]
                database.executemany("DELETE FROM acknowledgements WHERE event = ?", dropped)
            self._kept = kept
