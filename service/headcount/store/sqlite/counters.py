"""The counters in the database. They are taken from in memory, and written by `flush`."""

import logging
import threading
import time
from pathlib import Path

from headcount.store.counter import MAX_PER_S, Counter, beyond_all
from headcount.store.sqlite.database import Database

_log = logging.getLogger(__name__)

# Counters outlive their camera, so that one added again under the same id repeats no number.
_MAX_COUNTERS = 100_000
# A restore writes this counter. No new one starts below it.
FLOOR = "store:", "floor"


def unsaved_mark(folder: Path) -> Path:
    """Name the file that is there while numbers may be in use that the database does not know.

    It is empty, so a full disk can still take it.
    """
    return folder / "headcount.unsaved"


class Counters:
    """A counter's owner is a camera's id, or a name with a colon, which no id has."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        with database.transaction() as stored:
            rows = stored.execute("SELECT camera, name, next, written FROM counters").fetchall()
        self._written: dict[tuple[str, str], int] = {}
        written_s: list[float] = []
        for owner, name, upcoming, time_s in rows:
            with database.damaged.skipping(f"the row ({owner!r}, {name!r}) of the table counters"):
                written_s.append(float(time_s))
                self._written[owner, name] = int(upcoming)
        self._mark = unsaved_mark(database.path.parent)
        self._skip = self._numbers_unsaved(written_s)
        self._counters = {key: Counter(n + self._skip) for key, n in self._written.items()}
        for owner, name, *_ in rows:
            self._counters.setdefault((owner, name), Counter(beyond_all()))

    def get(self, owner: str, name: str, first: int) -> Counter:
        with self._lock:
            start = max(first, self._written.get(FLOOR, 0)) + self._skip
            return self._counters.setdefault((owner, name), Counter(start))

    def upcoming(self) -> dict[tuple[str, str], int]:
        with self._lock:
            return {key: counter.upcoming for key, counter in self._counters.items()}

    def flush(self) -> None:
        now_s, upcoming = time.time(), self.upcoming()
        rows = [(*key, n, now_s) for key, n in upcoming.items() if n != self._written.get(key)]
        if rows:
            with self._database.transaction() as database:
                database.executemany("REPLACE INTO counters VALUES (?, ?, ?, ?)", rows)
            self._written = upcoming

    def close(self) -> None:
        """Call it when no more numbers are taken."""
        self.flush()
        with self._database.transaction() as database:
            database.execute(
                "DELETE FROM counters WHERE camera NOT IN (SELECT id FROM cameras) AND rowid IN"
                " (SELECT rowid FROM counters ORDER BY written DESC LIMIT -1 OFFSET ?)",
                (_MAX_COUNTERS,),
            )
        self._mark.unlink(missing_ok=True)

    def _numbers_unsaved(self, written_s: list[float]) -> int:
        """Give the most numbers that the last run can have used since it last wrote them."""
        try:
            self._mark.touch(exist_ok=False)
        except FileExistsError:
            unsaved_s = time.time() - max([self._mark.stat().st_mtime, *written_s])
            return int(MAX_PER_S * (max(unsaved_s, 0) + 1))
        except OSError as error:
            _log.error("%s: %s; numbers may repeat after a crash", self._mark, error.strerror)
        return 0
