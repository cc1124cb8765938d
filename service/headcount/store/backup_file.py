"""A backup of either store is one SQLite file, which appears whole or not at all."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from headcount_models.errors import HeadcountError

# `PRAGMA application_id` of a fleet's backup. A single process's is a copy of its database.
FLEET_ID = int.from_bytes(b"hcfl")
_HEADER = b"SQLite format 3\0"


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Only the owner can read the file, since it holds camera passwords."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        draft = Path(file.name)
    try:
        with closing(sqlite3.connect(draft)) as database, database:
            yield database
        draft.replace(path)
    except sqlite3.Error as error:
        raise HeadcountError(f"{path}: was not written ({error})") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """The whole file is checked first, so that a damaged one replaces nothing."""
    if not is_backup(path):
        raise HeadcountError(f"{path}: is not a file that `headcount backup` wrote")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's check")
            yield database
    except sqlite3.Error as error:
        raise HeadcountError(f"{path}: is damaged or cut short ({error})") from error


def is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def is_of_fleet(backup: sqlite3.Connection) -> bool:
    return bool(backup.execute("PRAGMA application_id").fetchone()[0] == FLEET_ID)


def version_of(backup: sqlite3.Connection, newest: int) -> int:
    version: int = backup.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise HeadcountError("the backup was written by a later release; upgrade headcount")
    return version


def replaced(path: Path) -> Path:
    """Name the file beside `path` that keeps what a restore replaces."""
    stem = f"{path.name}.replaced-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(path.parent.glob(f"*{stem[len(path.name) :]}*")))
    return path.with_name(f"{stem}-{taken}" if taken else stem)
