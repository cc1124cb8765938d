"""The SQLite database: its tables, and the one connection to it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from headcount.store.damage import DamagedRecords
from headcount.store.protocols import StoreError

FILE_NAME = "headcount.db"
# Script n takes a database from format version n to n + 1. Released scripts never change.
_MIGRATIONS = (
    """
    CREATE TABLE cameras (id TEXT PRIMARY KEY, settings TEXT NOT NULL);
    CREATE TABLE counters (
        camera TEXT NOT NULL, name TEXT NOT NULL, next INTEGER NOT NULL, written REAL NOT NULL,
        PRIMARY KEY (camera, name)
    );
    """,
    """
    CREATE TABLE areas (id TEXT PRIMARY KEY, settings TEXT NOT NULL);
    CREATE TABLE totals (owner TEXT PRIMARY KEY, totals TEXT NOT NULL);
    CREATE TABLE events (id INTEGER PRIMARY KEY, event TEXT NOT NULL);
    CREATE TABLE series (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, shape TEXT NOT NULL, UNIQUE (camera, shape)
    );
    CREATE TABLE history (
        series INTEGER, step INTEGER, start INTEGER, observed_s REAL NOT NULL,
        people_s REAL NOT NULL, peak INTEGER NOT NULL, came INTEGER NOT NULL, went INTEGER NOT NULL,
        PRIMARY KEY (series, step, start)
    ) WITHOUT ROWID;
    CREATE TABLE heat (
        camera TEXT, start INTEGER, cells BLOB NOT NULL, PRIMARY KEY (camera, start)
    );
    """,
    """
    ALTER TABLE history ADD COLUMN frames INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE history ADD COLUMN missed INTEGER NOT NULL DEFAULT 0;
    INSERT INTO history SELECT series, 3600, start - start % 3600, sum(observed_s), sum(people_s),
        max(peak), sum(came), sum(went), 0, 0 FROM history
        WHERE step = 900 AND max(observed_s, people_s, peak, came, went) < 1e15 GROUP BY 1, 3;
    CREATE TABLE stays (
        series INTEGER, step INTEGER, start INTEGER, stays BLOB NOT NULL,
        PRIMARY KEY (series, step, start)
    ) WITHOUT ROWID;
    CREATE TABLE crossings (
        camera TEXT, id INTEGER, frame INTEGER NOT NULL, line TEXT NOT NULL,
        direction TEXT NOT NULL, PRIMARY KEY (camera, id)
    ) WITHOUT ROWID;
    CREATE TABLE damaged_heat (camera TEXT, start INTEGER, cells BLOB);
    CREATE TABLE expiry (ran REAL);
    INSERT INTO expiry SELECT max(written) FROM counters;
    CREATE TABLE models (name TEXT PRIMARY KEY, record TEXT NOT NULL, archive BLOB NOT NULL);
    CREATE TABLE alerts (event TEXT NOT NULL);
    INSERT INTO alerts SELECT event FROM (
        SELECT event, max(id) FROM events WHERE json_valid(event) GROUP BY
        json_extract(event, '$.camera', '$.area', '$.alert')
    ) WHERE json_extract(event, '$.state') = 'firing';
    """,
    """
    CREATE TABLE outputs (name TEXT PRIMARY KEY, record TEXT);
    CREATE TABLE sales (
        area TEXT, day TEXT, checksum INTEGER NOT NULL, sales BLOB NOT NULL, PRIMARY KEY (area, day)
    );
    CREATE TABLE acknowledgements (event INTEGER PRIMARY KEY, record TEXT NOT NULL);
    ALTER TABLE history ADD COLUMN staff INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE crossings ADD COLUMN track INTEGER;
    CREATE TABLE accounts (name TEXT PRIMARY KEY, record TEXT);
    CREATE TABLE changes (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE INDEX crossings_by_line ON crossings (camera, line, id);
    CREATE TABLE notes (name TEXT PRIMARY KEY, number REAL NOT NULL);
    INSERT INTO notes SELECT 'expired_s', ran FROM expiry WHERE ran IS NOT NULL LIMIT 1;
    DROP TABLE expiry;
    INSERT INTO notes SELECT 'hours_shift_s', coalesce((SELECT start % step FROM series
        CROSS JOIN history ON series = id WHERE step = 3600 LIMIT 1), 0);
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)
# A backup holds up writes while it copies.
_BUSY_S = 3.0


class InUseError(StoreError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"{folder}: is in use by another headcount; stop that, or choose another --data-dir"
        )


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Keep other processes out of a data folder. A backup only reads, and does without."""
    lock = FileLock(folder / "headcount.lock", timeout=1, thread_local=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It holds camera passwords.
        (folder / FILE_NAME).touch(mode=0o600)
        lock.acquire()
    except Timeout:
        raise InUseError(folder) from None
    except OSError as error:
        raise StoreError(f"{folder}: cannot be used as the data folder ({error})") from error
    try:
        yield
    finally:
        lock.release()


class Database:
    """Safe to use from any thread. A second process on the same folder is refused."""

    def __init__(self, folder: Path, *, as_guest: bool = False) -> None:
        """A guest is let in beside the owner, and must keep to the users, keys and changes."""
        self.path, self._lock = folder / FILE_NAME, threading.Lock()
        self.damaged = DamagedRecords(str(self.path))
        with ExitStack() as opened:
            if not as_guest:
                opened.enter_context(owning(folder))
            try:
                self._connection = sqlite3.connect(self.path, _BUSY_S, check_same_thread=False)
                opened.callback(self._connection.close)
                # Bytes that are no longer UTF-8 then spoil one record, and not the whole query.
                self._connection.text_factory = lambda text: text.decode(errors="surrogateescape")
                self._migrate(as_guest=as_guest)
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise InUseError(folder) from error
                raise StoreError(f"{self.path}: {error}") from error
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error

    def _migrate(self, *, as_guest: bool) -> None:
        database = self._connection
        # Unlike a write-ahead log, this journal lets the database open on a full disk.
        database.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON;")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path}: was written by a later release; upgrade headcount")
        if as_guest and version < FORMAT_VERSION:
            raise StoreError(f"{self.path}: is in use by an earlier release; restart the service")
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
