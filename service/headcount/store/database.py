"""The SQLite database: its tables, and the cameras, areas and counters in it."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount_models.errors import HeadcountError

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
)
FORMAT_VERSION = len(_MIGRATIONS)
# Counters outlive their camera, so that one added again under the same id repeats no number.
_MAX_COUNTERS = 100_000


class StoreError(HeadcountError):
    """The database cannot be read or written."""


class Database:
    """Safe to use from any thread. A second process on the same folder is refused."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # It holds camera passwords.
            self._path.touch(mode=0o600)
            self._connection = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{folder}: cannot be used as the data folder ({error})") from error
        try:
            self._migrate()
        except StoreError:
            self._connection.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def cameras(self) -> list[CameraSettings]:
        with self.transaction() as database:
            rows = database.execute("SELECT settings FROM cameras ORDER BY id").fetchall()
        return [CameraSettings.model_validate(json.loads(settings)) for (settings,) in rows]

    def save_camera(self, *cameras: CameraSettings) -> None:
        with self.transaction() as database:
            rows = ((camera.id, camera.to_record()) for camera in cameras)
            database.executemany("REPLACE INTO cameras VALUES (?, ?)", rows)

    def delete_camera(self, camera_id: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM cameras WHERE id = ?", (camera_id,))
            database.execute(
                "DELETE FROM counters WHERE camera NOT IN (SELECT id FROM cameras) AND rowid IN"
                " (SELECT rowid FROM counters ORDER BY written DESC LIMIT -1 OFFSET ?)",
                (_MAX_COUNTERS,),
            )

    def areas(self) -> list[AreaSettings]:
        with self.transaction() as database:
            rows = database.execute("SELECT settings FROM areas ORDER BY id").fetchall()
        return [AreaSettings.model_validate(json.loads(settings)) for (settings,) in rows]

    def save_area(self, area: AreaSettings) -> None:
        with self.transaction() as database:
            database.execute("REPLACE INTO areas VALUES (?, ?)", (area.id, area.model_dump_json()))

    def delete_area(self, area_id: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM areas WHERE id = ?", (area_id,))

    def read_counter(self, camera_id: str, name: str) -> int | None:
        with self.transaction() as database:
            query = "SELECT next FROM counters WHERE camera = ? AND name = ?"
            row = database.execute(query, (camera_id, name)).fetchone()
        return int(row[0]) if row else None

    def counters(self) -> dict[tuple[str, str], int]:
        with self.transaction() as database:
            rows = database.execute("SELECT camera, name, next FROM counters").fetchall()
        return {(camera, name): upcoming for camera, name, upcoming in rows}

    def write_counter(self, camera_id: str, name: str, value: int) -> None:
        with self.transaction() as database:
            row = camera_id, name, value, time.time()
            database.execute("REPLACE INTO counters VALUES (?, ?, ?, ?)", row)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StoreError(
                    f"{self._path}: is in use by another headcount; stop that, or choose "
                    "another --data-dir"
                ) from error
            raise StoreError(f"{self._path}: {error}") from error

    def _migrate(self) -> None:
        with self.transaction() as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE;"
                "PRAGMA secure_delete = ON; BEGIN EXCLUSIVE; COMMIT;"
            )
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise StoreError(f"{self._path}: was written by a later release; upgrade headcount")
            for number, script in enumerate(_MIGRATIONS[version:], version + 1):
                database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
