"""Copies a fleet's keys into a file while it runs, and back into a Redis that is running.

Going through Redis's commands works however it keeps its own files. With `appendonly`, Redis would
ignore a snapshot that is put into its folder.
"""

import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from headcount.store import backup_file
from headcount.store.backup_file import Extent
from headcount.store.counter import beyond_all
from headcount.store.protocols import PUBLISHED_RECORDS, StoreError
from headcount.store.redis.client import Client
from headcount.store.redis.migrations import CAMERA_TABLES
from headcount.store.redis.outputs import RedisOutputState
from headcount.store.redis.writes import Command

FORMAT_VERSION = 2
# A large key, or the switch of millions of them, keeps Redis busy for long.
TIMEOUT_S = 600.0
_STAGING = "restoring"
# These tell of running processes, and are true only for a moment.
_TRANSIENT = {"lease", "holder", "state", "workers", "replicated", "lost", "migration", _STAGING}
_KEYS_AT_ONCE = 200
# What a restore that was killed has staged goes by itself after this long.
_STAGED_MS = 6 * 3600 * 1000
# KEYS[1] is a hash of the staged keys' names and their times to live. They lie under its name.
_SWITCH = """
local staging, prefix, pattern, cursor = KEYS[1], ARGV[1], ARGV[2], '0'
local staged = redis.call('HGETALL', staging)
if #staged < 2 * ARGV[3] then return 0 end
for at = 1, #staged, 2 do
  if redis.call('EXISTS', staging .. ':' .. staged[at]) == 0 then return 0 end
end
redis.call('UNLINK', staging)
repeat
  local found = redis.call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 1000)
  cursor = found[1]
  for _, key in ipairs(found[2]) do
    if key:sub(1, #staging) ~= staging then redis.call('UNLINK', key) end
  end
until cursor == '0'
for at = 1, #staged, 2 do
  local key, ttl_ms = prefix .. staged[at], staged[at + 1]
  redis.call('RENAME', staging .. ':' .. staged[at], key)
  if ttl_ms == '0' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ttl_ms) end
end
return 1
"""


def holds_fleet(client: Client) -> bool:
    return bool(client.call("EXISTS", client.key("catalogue")))


def pictures_dir(client: Client) -> Path | None:
    """Give the folder that the fleet's processes were last given."""
    stored = client.call("HGET", client.key("catalogue"), "pictures")
    return Path(stored.decode()) if stored else None


def back_up(client: Client, backup: sqlite3.Connection) -> int:
    """Give the number of cameras. The names of the keys are saved without their prefix."""
    backup.executescript(f"""
        PRAGMA application_id = {backup_file.FLEET_ID};
        PRAGMA user_version = {FORMAT_VERSION};
        CREATE TABLE keys (name BLOB PRIMARY KEY, dump BLOB, crc INTEGER, ttl_ms INTEGER);
        CREATE TABLE progress AS SELECT {sum(_progress(client))} AS progress;
    """)
    for keys in client.scan():
        names = {key: key.removeprefix(client.key("").encode()) for key in keys}
        lasting = [k for k in keys if names[k].split(b":")[0].decode("latin-1") not in _TRANSIENT]
        replies = client.run([(verb, key) for key in lasting for verb in ("DUMP", "PTTL")])
        rows = [
            (names[key], dump, zlib.crc32(dump), max(ttl_ms, 0))
            for key, dump, ttl_ms in zip(lasting, replies[::2], replies[1::2], strict=True)
            if dump
        ]
        backup.executemany("REPLACE INTO keys VALUES (?, ?, ?, ?)", rows)
    return _cameras(client)


def extent(backup: sqlite3.Connection) -> Extent:
    tables = [name.encode() for name in CAMERA_TABLES]
    has_cameras = bool(backup.execute("SELECT 1 FROM keys WHERE name IN (?, ?)", tables).fetchone())
    if "progress" not in backup_file.tables_of(backup):
        return Extent(has_cameras, 0)
    return Extent(has_cameras, backup.execute("SELECT progress FROM progress").fetchone()[0])


def restore(backup: sqlite3.Connection, client: Client, keep: Callable[[], None]) -> int:
    """Write the keys beside the fleet's, call `keep`, and switch them all in one step.

    Give the number of cameras.
    """
    backup_file.version_of(backup, FORMAT_VERSION)
    staging = client.key(_STAGING, secrets.token_hex(4))
    _clear_staging(client)
    try:
        try:
            _check_server(backup, client, staging)
            count = _stage(backup, client, staging)
            keep()
            client.write(list(_skipping_ahead(client, staging)), None)
        except StoreError as error:
            raise StoreError(f"{error}; the fleet is as it was") from None
        if not client.call("EVAL", _SWITCH, 1, staging, client.key(""), client.pattern(), count):
            raise StoreError("Redis dropped a part of the backup; the fleet is as it was")
    finally:
        with suppress(StoreError):
            _clear_staging(client, staging.rpartition(":")[2])
    client.replicate()
    return _cameras(client)


def _clear_staging(client: Client, token: str = "") -> None:
    own = client.key(_STAGING, token).encode()
    for keys in client.scan(_STAGING):
        client.run([("UNLINK", key) for key in keys if key.startswith(own)])


def _check_server(backup: sqlite3.Connection, client: Client, staging: str) -> None:
    memory = client.call("INFO", "memory")
    evicts = memory.get("maxmemory") and memory.get("maxmemory_policy", "").startswith("allkeys")
    if evicts and holds_fleet(client):
        raise StoreError("Redis would evict keys to make room; set maxmemory-policy noeviction")
    client.check()
    # Redis refuses what a later version of it has dumped.
    for dump, crc in backup.execute("SELECT dump, crc FROM keys ORDER BY length(dump) LIMIT 1"):
        try:
            client.call("RESTORE", f"{staging}-probe", 1, _verified(dump, crc))
        except StoreError as error:
            raise StoreError(f"{error}; it must be as new as the one that was backed up") from None


def _verified(dump: bytes, crc: int) -> bytes:
    if zlib.crc32(dump) != crc:
        raise sqlite3.DatabaseError("a key does not match its checksum")
    return dump


def _stage(backup: sqlite3.Connection, client: Client, staging: str) -> int:
    """Give the number of keys."""
    rows, count = backup.execute("SELECT name, dump, crc, ttl_ms FROM keys"), 0
    while some := rows.fetchmany(_KEYS_AT_ONCE):
        commands: list[Command] = []
        for name, dump, crc, ttl_ms in some:
            key = f"{staging}:".encode() + name
            commands += (
                ("RESTORE", key, _STAGED_MS, _verified(dump, crc)),
                ("HSET", staging, name, ttl_ms),
            )
        client.run([*commands, ("PEXPIRE", staging, _STAGED_MS)])
        count += len(some)
    return count


def _skipping_ahead(client: Client, staging: str) -> Iterator[Command]:
    """No number may come again, and no process may take the restore for a loss."""
    (floor,) = _numbers(client, ("GET", client.key("floor")))
    ahead = max(beyond_all(), floor, *_progress(client)) + 1
    revised = "revision", secrets.token_hex(8), "edits", ahead, "restored", ahead
    yield "HSET", f"{staging}:catalogue", *revised
    for name in ("floor", "heartbeat"):
        yield "SET", f"{staging}:{name}", ahead
        yield "HSET", staging, name, 0
    for group in client.call("HKEYS", client.key("persons")):
        keys = client.key("persons"), f"{staging}:persons"
        yield "HSET", keys[1], group, max(_numbers(client, *(("HGET", k, group) for k in keys)))
        yield "HSET", staging, "persons", 0
    records: dict[str, str] = {}
    # A restore is also the cure for a damaged key.
    with suppress(StoreError):
        records = RedisOutputState(client).read()
    for name, record in records.items():
        if name.startswith(PUBLISHED_RECORDS):
            yield "HSET", f"{staging}:outputs", name, record
            yield "HSET", staging, "outputs", 0


def _progress(client: Client) -> list[int]:
    return _numbers(
        client, ("HGET", client.key("catalogue"), "edits"), ("GET", client.key("heartbeat"))
    )


def _numbers(client: Client, *reads: Command) -> list[int]:
    """One that is absent or damaged counts as 0."""
    return [int(each) if each and each.isdigit() else 0 for each in client.run(reads)]


def _cameras(client: Client) -> int:
    tables = client.run([("HKEYS", client.key(name)) for name in CAMERA_TABLES])
    return len({name for names in tables for name in names})
