"""Copies a fleet's keys into a file while it runs, and back into a Redis that is running.

Going through Redis's commands works however it keeps its own files. With `appendonly`, Redis would
ignore a snapshot that is put into its folder.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from headcount.store import backup_file
from headcount.store.redis.client import Client
from headcount.store.redis.totals import raising_floor
from headcount.store.redis.writes import Command
from headcount_models.errors import HeadcountError

FORMAT_VERSION = 1
# These tell of running processes, and are true only for a moment.
_PASSING = {b"lease", b"holder", b"state", b"workers", b"replicated", b"lost"}
# These go back last and as one, as API processes that are still running read them together.
_CATALOGUE = {b"catalogue", b"cameras", b"areas", b"configured-cameras", b"configured-areas"}
_KEYS_AT_ONCE = 200


def holds_fleet(client: Client) -> bool:
    return bool(client.call("EXISTS", client.key("catalogue")))


def back_up(client: Client, file: Path) -> int:
    """Give the number of cameras. The names of the keys are saved without their prefix."""
    with backup_file.writing(file) as backup:
        backup.executescript(f"""
            PRAGMA application_id = {backup_file.FLEET_ID};
            PRAGMA user_version = {FORMAT_VERSION};
            CREATE TABLE keys (name BLOB PRIMARY KEY, dump BLOB, crc INTEGER, ttl_ms INTEGER);
        """)
        for keys in _lasting_keys(client):
            replies = client.run([(verb, key) for key in keys for verb in ("DUMP", "PTTL")])
            rows = [
                (_name_of(client, key), dump, zlib.crc32(dump), max(ttl_ms, 0))
                for key, dump, ttl_ms in zip(keys, replies[::2], replies[1::2], strict=True)
                if dump
            ]
            backup.executemany("REPLACE INTO keys VALUES (?, ?, ?, ?)", rows)
    return _cameras(client)


def check(backup: sqlite3.Connection, client: Client) -> None:
    """Find what would stop a restore, before anything is deleted."""
    backup_file.version_of(backup, FORMAT_VERSION)
    for dump, crc in backup.execute("SELECT dump, crc FROM keys"):
        if zlib.crc32(dump) != crc:
            raise sqlite3.DatabaseError("a key does not match its checksum")
    # Redis refuses what a later version of it has dumped.
    for (dump,) in backup.execute("SELECT dump FROM keys ORDER BY length(dump) LIMIT 1"):
        client.check()
        try:
            client.call("RESTORE", client.key("replicated"), 1, dump, "REPLACE")
        except HeadcountError as error:
            cause = "it must be at least as new as the one that was backed up"
            raise HeadcountError(f"{error}; {cause}") from None


def restore(backup: sqlite3.Connection, client: Client) -> int:
    """Give the number of cameras. A run that was cut off can be repeated."""
    prefix = client.key("").encode()
    for keys in _lasting_keys(client):
        client.run([("DEL", key) for key in keys if _name_of(client, key) not in _CATALOGUE])
    last: list[Command] = [("DEL", prefix + name) for name in (*_CATALOGUE, b"lost")]
    rows = backup.execute("SELECT name, ttl_ms, dump FROM keys")
    while some := rows.fetchmany(_KEYS_AT_ONCE):
        writes = {name: ("RESTORE", prefix + name, *rest, "REPLACE") for name, *rest in some}
        last += [writes.pop(name) for name in _CATALOGUE & writes.keys()]
        client.run(list(writes.values()))
    # The numbers that were given out since the backup must not come again.
    client.write([*last, raising_floor(client)], None)
    client.replicate()
    return _cameras(client)


def _lasting_keys(client: Client) -> Iterator[Sequence[bytes]]:
    for keys in client.scan():
        yield [key for key in keys if _name_of(client, key).partition(b":")[0] not in _PASSING]


def _name_of(client: Client, key: bytes) -> bytes:
    return key.removeprefix(client.key("").encode())


def _cameras(client: Client) -> int:
    tables = client.run([("HKEYS", client.key(name)) for name in ("cameras", "configured-cameras")])
    return len({name for names in tables for name in names})
