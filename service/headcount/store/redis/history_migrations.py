"""The steps that take history and areas from Redis format 1 to 2. Each can be run again."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from headcount.results import to_json
from headcount.store.redis import crossings
from headcount.store.redis.client import Client
from headcount.store.redis.history import NOTES
from headcount.store.redis.writes import Command

# Format 1 kept a record's first five numbers and the next two under different keys.
_HALVES = {"history": slice(0, 5), "coverage": slice(5, 7)}
_NUMBERS = 8
_KEYS_AT_ONCE = 50


def migrate_history(client: Client) -> Iterator[Sequence[Command]]:
    for kind in _HALVES:
        for names in _names(client, kind):
            yield [command for name in names for command in _joining(client, name)]
    for names in _names(client, "crossings"):
        # A name of format 2 also has the line.
        for name in (name for name in names if name.count(":") == 1):
            key = client.key("crossings", name)
            found = crossings.parsed(client, key, client.call("GET", key))
            yield [*crossings.appending(client, name.partition(":")[0], found), ("DEL", key)]
    # The first release gave these a time to live.
    for kind in ("series", "heat"):
        for names in _names(client, kind):
            yield [("PERSIST", client.key(kind, name)) for name in names]
    if ran_s := client.call("GET", key := client.key("expired")):
        yield [("HSET", client.key(NOTES), "expired_s", ran_s), ("DEL", key)]


def migrate_areas(client: Client) -> Iterator[Sequence[Command]]:
    for names in _names(client, "area"):
        for key in (client.key("area", name) for name in names):
            if client.call("TYPE", key) == b"hash":
                with client.damaged.skipping(f"the key {key}"):
                    yield [("SET", key, _area_record(client.call("HGETALL", key)))]


def _names(client: Client, kind: str) -> Iterator[list[str]]:
    prefix = client.key(kind, "")
    for keys in client.scan(kind):
        names = [key.decode(errors="replace").removeprefix(prefix) for key in keys]
        yield from (names[at : at + _KEYS_AT_ONCE] for at in range(0, len(names), _KEYS_AT_ONCE))


def _joining(client: Client, name: str) -> list[Command]:
    keys = [client.key(kind, name) for kind in _HALVES]
    with client.damaged.skipping(f"the key {keys[0]}"):
        halves = [
            np.frombuffer(blob or b"", "<u4").reshape(-1, columns.stop - columns.start)
            for columns, blob in zip(_HALVES.values(), client.values(keys), strict=True)
        ]
        joined = np.zeros((max(map(len, halves)), _NUMBERS), "<u4")
        for columns, half in zip(_HALVES.values(), halves, strict=True):
            joined[: len(half), columns] = half
        if joined.size:
            return [("SET", client.key("rollups", name), joined.tobytes()), ("DEL", *keys)]
    return []


def _area_record(stored: dict[bytes, bytes]) -> str:
    fields = {name.decode(): value.decode() for name, value in stored.items()}
    since = fields.get("since", "")
    doors = {way: int(fields.get(way, 0)) for way in ("in", "out")} | {"since": since or None}
    seen = {n.removeprefix("seen:"): json.loads(v) for n, v in fields.items() if n[:5] == "seen:"}
    # A correction counted only for the reset that it was dated with.
    correction = json.loads(fields.get("correction", "{}")).get(since, 0)
    return to_json({"doors": doors, "correction": correction, "seen": seen})
