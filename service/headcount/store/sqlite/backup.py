"""Copies the database while the service runs, and puts a copy back while it does not."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from headcount.store import backup_file
from headcount.store.backup_file import Extent
from headcount.store.counter import MAX_PER_S, beyond_all
from headcount.store.protocols import PUBLISHED_RECORDS
from headcount.store.sqlite.counters import FLOOR
from headcount.store.sqlite.database import FILE_NAME, FORMAT_VERSION, owning
from headcount_models.errors import HeadcountError

_BUSY_S = 10.0
_PICTURES_LINK = "headcount.pictures"
_SOUND_COUNTERS = "FROM counters WHERE typeof(next) = 'integer' AND typeof(written) = 'real'"


def note_pictures_dir(folder: Path, pictures_dir: Path | None) -> None:
    """Leave a link to the folder of pictures, so that a backup finds it without being told."""
    with suppress(OSError):
        (link := folder / _PICTURES_LINK).unlink(missing_ok=True)
        if pictures_dir:
            link.symlink_to(pictures_dir.absolute())


def pictures_dir(folder: Path) -> Path:
    link = folder / _PICTURES_LINK
    return link.readlink() if link.is_symlink() else folder / "pictures"


def back_up(folder: Path, backup: sqlite3.Connection) -> int:
    """Give the number of cameras."""
    with closing(sqlite3.connect(folder / FILE_NAME, _BUSY_S)) as source:
        # Unlike the copy, this gives up on a database that stays locked.
        source.execute("BEGIN")
        if "cameras" not in backup_file.tables_of(source):
            raise HeadcountError(f"{folder / FILE_NAME}: is empty, so there is nothing to back up")
        source.backup(backup)
    return _cameras(backup)


def extent(backup: sqlite3.Connection) -> Extent:
    (highest,) = backup.execute(f"SELECT max(next) {_SOUND_COUNTERS}").fetchone()
    return Extent(bool(_cameras(backup)), highest or 0)


def check(backup: sqlite3.Connection) -> None:
    is_ours = {"cameras", "counters"} <= backup_file.tables_of(backup)
    if not (backup_file.version_of(backup, FORMAT_VERSION) and is_ours):
        raise HeadcountError("the file is a database of some other program")


def restore(backup: sqlite3.Connection, folder: Path) -> tuple[int, Path | None]:
    """Give the number of cameras, and the file that keeps the database which was there."""
    path = folder / FILE_NAME

    def make_way() -> None:
        if kept:
            # With a link, there is no moment at which a kill would leave no database.
            try:
                kept.hardlink_to(path)
            except OSError:
                path.rename(kept)
            # A journal left by a crash would otherwise be played into the restored database.
            if (journal := Path(f"{path}-journal")).exists():
                journal.rename(f"{kept}-journal")

    with owning(folder):
        kept = backup_file.replaced(path) if path.stat().st_size else None
        floor = max(beyond_all(), _unused_number(backup))
        records: list[tuple[str, str]] = []
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as replaced:
            floor = max(floor, _unused_number(replaced))
            stored = replaced.execute("SELECT name, record FROM outputs")
            records = [each for each in stored if each[0].startswith(PUBLISHED_RECORDS)]
        with backup_file.writing(path, make_way) as database:
            backup.backup(database)
            database.execute("DROP TABLE IF EXISTS annotations")
            if "outputs" in backup_file.tables_of(database):
                database.executemany("REPLACE INTO outputs VALUES (?, ?)", records)
            # The numbers that were given out since the backup must not come again.
            database.execute("REPLACE INTO counters VALUES (?, ?, 0, 0)", FLOOR)
            database.execute("UPDATE counters SET next = ?, written = ?", (floor, time.time()))
    return _cameras(backup), kept


def _unused_number(database: sqlite3.Connection) -> int:
    """Give one that no counter has reached, even if its last numbers were never saved."""
    query = f"SELECT max(next), max(written) {_SOUND_COUNTERS}"
    highest, written_s = database.execute(query).fetchone()
    return int(highest + MAX_PER_S * (max(time.time() - written_s, 0) + 1)) if highest else 0


def _cameras(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM cameras").fetchone()[0])
