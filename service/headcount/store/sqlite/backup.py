"""Copies the database while the service runs, and puts a copy back while it does not."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from headcount.store import backup_file
from headcount.store.counter import COUNTING_BEGAN_S
from headcount.store.sqlite.counters import unsaved_mark
from headcount.store.sqlite.database import FILE_NAME, FORMAT_VERSION, owning
from headcount_models.errors import HeadcountError

_BUSY_S = 10.0


def back_up(folder: Path, file: Path) -> int:
    """Give the number of cameras."""
    source = sqlite3.connect(folder / FILE_NAME, _BUSY_S)
    with closing(source), backup_file.writing(file) as backup:
        # Unlike the copy, this gives up on a database that stays locked.
        source.execute("BEGIN")
        cameras = _cameras(source)
        source.backup(backup)
    return cameras


def restore(backup: sqlite3.Connection, folder: Path) -> tuple[int, Path | None]:
    """Give the number of cameras, and the file that keeps the database which was there."""
    tables = {name for (name,) in backup.execute("SELECT name FROM sqlite_master")}
    if not (backup_file.version_of(backup, FORMAT_VERSION) and {"cameras", "counters"} <= tables):
        raise HeadcountError("the file is a database of some other program")
    path, kept = folder / FILE_NAME, None
    with owning(folder), backup_file.writing(path) as database:
        backup.backup(database)
        # The numbers that were given out since the backup are skipped, as after a crash.
        (mark := unsaved_mark(folder)).touch()
        os.utime(mark, (COUNTING_BEGAN_S, COUNTING_BEGAN_S))
        if path.stat().st_size:
            path.rename(kept := backup_file.replaced(path))
            # A journal left by a crash would otherwise be played into the restored database.
            if (journal := Path(f"{path}-journal")).exists():
                journal.rename(f"{kept}-journal")
    return _cameras(backup), kept


def _cameras(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM cameras").fetchone()[0])
