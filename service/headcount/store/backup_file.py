"""A backup of either store is one SQLite file, which appears whole or not at all."""

import glob
import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, NamedTuple

from headcount_models.errors import HeadcountError

# `PRAGMA application_id` of a fleet's backup. A single process's is a copy of its database.
FLEET_ID = int.from_bytes(b"hcfl")
_HEADER = b"SQLite format 3\0"
_CHUNK_BYTES = 16 << 20


class Extent(NamedTuple):
    """How much a store or its backup holds. One installation's `progress` only ever rises."""

    has_cameras: bool
    progress: int


@contextmanager
def writing(
    path: Path, make_way: Callable[[], None] = lambda: None
) -> Iterator[sqlite3.Connection]:
    """The draft has no name, so a process that is killed leaves nothing behind.

    Only the owner can read the file, since it holds camera passwords. `make_way` is called when
    it is whole, just before it takes the place of `path`.
    """
    try:
        with NamedTemporaryFile(dir=path.parent, delete=False) as scratch:
            try:
                database = sqlite3.connect(scratch.name)
            finally:
                Path(scratch.name).unlink()
            with closing(database), database:
                database.execute("PRAGMA journal_mode = OFF")
                yield database
            _publish(scratch, path, make_way)
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HeadcountError(f"{path}: was not written ({cause})") from error


def _publish(scratch: IO[bytes], path: Path, make_way: Callable[[], None]) -> None:
    """A file that was unlinked cannot get a name again, but one opened with `O_TMPFILE` can."""
    for stale in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        stale.unlink(missing_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with open(_open_draft(draft), "wb") as file:
            # From the end, so that the two files together are hardly larger than one.
            for start in reversed(range(0, scratch.seek(0, os.SEEK_END), _CHUNK_BYTES)):
                file.seek(scratch.seek(start))
                file.write(scratch.read())
                scratch.truncate(start)
            file.flush()
            os.fsync(file.fileno())
            if not draft.exists():
                os.link(f"/proc/self/fd/{file.fileno()}", draft.name, dst_dir_fd=folder)
        make_way()
        draft.replace(path)
        with suppress(OSError):
            os.fsync(folder)
    finally:
        os.close(folder)
        draft.unlink(missing_ok=True)


def _open_draft(draft: Path) -> int:
    """Some file systems, such as NFS, need a name. The next backup removes one that was left."""
    with suppress(AttributeError, OSError):
        return os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """The whole file is checked first, so that a damaged one replaces nothing."""
    if not is_backup(path):
        raise HeadcountError(f"{path}: is not a file that `headcount backup` wrote")
    try:
        with closing(open_read_only(path)) as database:
            if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's check")
            yield database
    except sqlite3.Error as error:
        raise HeadcountError(f"{path}: is damaged or cut short ({error})") from error


def open_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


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


def tables_of(backup: sqlite3.Connection) -> set[str]:
    return {name for (name,) in backup.execute("SELECT name FROM sqlite_master")}


def add_annotations(backup: sqlite3.Connection, files: Iterable[tuple[str, bytes]]) -> None:
    """Annotations are the tallies, corrections and audit results in the folder of pictures."""
    backup.execute("CREATE TABLE IF NOT EXISTS annotations (name TEXT PRIMARY KEY, data BLOB)")
    backup.executemany("REPLACE INTO annotations VALUES (?, ?)", files)


def annotations(backup: sqlite3.Connection) -> Iterator[tuple[str, bytes]]:
    if "annotations" in tables_of(backup):
        yield from backup.execute("SELECT name, data FROM annotations ORDER BY name")


def replaced(path: Path) -> Path:
    """Name the file beside `path` that keeps what a restore replaces."""
    stem = f"{path.name}.replaced-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(path.parent.glob(f"*{stem[len(path.name) :]}*")))
    return path.with_name(f"{stem}-{taken}" if taken else stem)
