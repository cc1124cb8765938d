"""Numbered migrations of a fleet's keys, which any number of processes may run or be killed in.

The version is raised first, which stops older processes. `migrating` then stands beside it until
the last step is done. The key `migration` holds the number of the step, with a token that every
write replaces, so no process writes on the strength of what it read before another's write.
"""

import logging
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from headcount.results import to_json
from headcount.store.redis.client import Client, field_of
from headcount.store.redis.encryption import KeyRing
from headcount.store.redis.history_migrations import migrate_areas, migrate_history
from headcount.store.redis.states import running_workers
from headcount.store.redis.writes import Command, Fence
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

# A step yields lists of writes, each of which is made as one. It may be run again from its start,
# and must then find only what is left to do.
Step = Callable[[Client], Iterator[Sequence[Command]]]
Header = Mapping[bytes, bytes]

FORMAT_VERSION = 2
CAMERA_TABLES = ("cameras", "configured-cameras")
TABLES = (*CAMERA_TABLES, "areas", "configured-areas")
# An older worker's round that has begun is over within this long.
_LOCKED_OUT_S = 3
_GIVE_WAY_S = 0.2


def _steps(version: int, ring: KeyRing) -> Sequence[Step]:
    """Give the steps that lead to a version. Those of a released version never change."""
    steps: dict[int, Sequence[Step]] = {
        2: [
            partial(_encrypt_only_logins, ring),
            migrate_history,
            migrate_areas,
        ],
    }
    return steps[version]


def is_due(header: Header) -> bool:
    """A format later than ours is refused."""
    version = int(header.get(b"version", FORMAT_VERSION))
    if version > FORMAT_VERSION:
        raise HeadcountError("the fleet in Redis was written by a later release; upgrade headcount")
    return version < FORMAT_VERSION or b"migrating" in header


def migrate(client: Client, ring: KeyRing) -> None:
    key = client.key("catalogue")
    while is_due(client.call("HGETALL", key)):
        client.transact(key, partial(_beginning, client))
        if not _go_on(client, ring):
            time.sleep(_GIVE_WAY_S)


def _beginning(client: Client) -> list[Command]:
    """A restore leaves no key `migration`. The steps then run again from the first."""
    key, progress = client.key("catalogue"), client.key("migration")
    header = client.call("HGETALL", key)
    if not is_due(header) or (b"migrating" in header and client.call("EXISTS", progress)):
        return []
    version = int(header[b"version"]) + (b"migrating" not in header)
    _log.info("upgrading the fleet in Redis to format %d", version)
    return [
        ("HSET", key, "version", version, "migrating", 1, "revision", secrets.token_hex(8)),
        ("SET", progress, f"{version} 0 {secrets.token_hex(8)}"),
        *_revoking_leases(client),
    ]


def _revoking_leases(client: Client) -> Iterator[Command]:
    """All that a worker writes passes the fence of a lease, so without one it writes nothing."""
    cameras = {
        name.decode(errors="replace")
        for table in CAMERA_TABLES
        for name in client.call("HKEYS", client.key(table))
    }
    holders = chain.from_iterable(client.scan("holder"))
    held = {key.decode().removeprefix(client.key("holder", "")) for key in holders}
    anyone_runs = running_workers(client)
    for name in {"watch", *held, *(f"camera:{each}" for each in cameras)}:
        yield "DEL", client.key("holder", name), client.key("lease", name)
        if anyone_runs:
            yield "SET", client.key("lease", name), "migration", "EX", _LOCKED_OUT_S
    yield from (("DEL", client.key("state", name)) for name in cameras)
    yield "DEL", client.key("workers")


def _go_on(client: Client, ring: KeyRing) -> bool:
    """Run the steps that are left, unless another process comes between."""
    token = (client.call("GET", key := client.key("migration")) or b"0 0").decode()
    version, first = map(int, token.split()[:2])
    if not 0 < version <= FORMAT_VERSION:
        return False
    steps = _steps(version, ring)

    def write(step: int, commands: Sequence[Command]) -> bool:
        nonlocal token
        fence, token = Fence(token, (key,)), f"{version} {step} {secrets.token_hex(8)}"
        return client.write([("SET", key, token), *commands], fence)

    for step in range(first, len(steps)):
        if not all(write(step, commands) for commands in steps[step](client) if commands):
            return False
    return write(len(steps), [("HDEL", client.key("catalogue"), "migrating"), ("DEL", key)])


def _encrypt_only_logins(ring: KeyRing, client: Client) -> Iterator[list[Command]]:
    """Format 1 encrypted whole records. One that cannot be read stays, and is named as damaged."""
    for key in map(client.key, TABLES):
        for name, record in client.call("HGETALL", key).items():
            with client.damaged.skipping(field_of(key, name)):
                if not record.startswith(b"{") and (fields := ring.decrypt(record)):
                    settings, login = ring.split(fields)
                    stored = to_json({"edit": 0, "settings": settings, "login": login})
                    yield [("HSET", key, name, stored)]
