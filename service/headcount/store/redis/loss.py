"""Notices that Redis has come back empty, or from an older snapshot.

Two counters in Redis only ever rise: `edits` in the catalogue's header, and the `heartbeat` of the
workers. Each process remembers how far it has seen them, also in a file on its machine.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from platformdirs import user_state_path
from pydantic import TypeAdapter

from headcount.events import new_event
from headcount.settings.camera import strictness
from headcount.settings.server import ServerSettings
from headcount.store.counter import beyond_all
from headcount.store.protocols import StoreError
from headcount.store.redis.client import Client
from headcount.store.redis.events import RedisEvents
from headcount.store.redis.migrations import Header
from headcount.store.redis.totals import raising_floor
from headcount.store.redis.writes import Command

_log = logging.getLogger(__name__)

HEARTBEAT_S = 1.0
# Redis's own log and replication may lose a second or two, which the workers write again.
_HEARTBEATS_FORGIVEN = 2
_MAX_CAMERAS = 20_000
_EMPTIED = (
    "Redis has lost the fleet's cameras, totals and history; restore them with `headcount restore`"
)
_ROLLED_BACK = (
    "Redis has come back from an older snapshot, and has lost the edits, totals and history since "
    "then; each camera keeps its stricter privacy"
)


class Privacy(NamedTuple):
    """A camera's `privacy`, and the number of the edit that stored it."""

    edit: int
    level: str


class _Seen(NamedTuple):
    """`fleet` is its salt, in hex. `privacy` has the cameras for which it is not off."""

    fleet: str = ""
    edits: int = 0
    heartbeat: int = 0
    privacy: dict[str, Privacy] = {}  # noqa: RUF012 - It is replaced, and never changed.


_SEEN = TypeAdapter(_Seen)


def beat(client: Client) -> None:
    """Raise the heartbeat, once a second however many workers call it."""
    with suppress(StoreError):
        if client.call(
            "SET", client.key("lease", "heartbeat"), 1, "NX", "PX", int(900 * HEARTBEAT_S)
        ):
            client.call("INCR", client.key("heartbeat"))


def heartbeat_of(client: Client, record: bytes | None) -> int:
    with client.damaged.skipping(f"the key {client.key('heartbeat')}"):
        return int(record or 0)
    return 0


class Witness:
    """What this process, or an earlier one on this machine, has seen of the fleet."""

    def __init__(self, client: Client, settings: ServerSettings) -> None:
        # The login is left out, since its password may change.
        place = f"{(settings.redis_url or '').rpartition('@')[2]} {settings.redis_prefix}"
        name = f"fleet-{hashlib.sha256(place.encode()).hexdigest()[:16]}"
        self._client, self._file = client, user_state_path("headcount") / name
        self._seen: _Seen | None = None
        with suppress(OSError, ValueError):
            record = self._file.read_bytes()
            self._seen = _Seen()
            self._seen = _SEEN.validate_json(record)
        # Any thread raises it, so it is kept apart from what changes only under a lock.
        self._heartbeat = (self._seen.fleet, self._seen.heartbeat) if self._seen else ("", 0)

    def read_header(self) -> tuple[Header, bool]:
        """Give the catalogue's header, and whether Redis is behind what has been seen of it."""
        client, seen, (fleet, seen_heartbeat) = self._client, self._seen, self._heartbeat
        reads = ("HGETALL", client.key("catalogue")), ("GET", client.key("heartbeat"))
        header, record = client.run(reads)
        heartbeat = heartbeat_of(client, record)
        if not (seen and header and _fleet_of(header) == seen.fleet == fleet):
            return header, False
        if (
            int(header.get(b"edits", 0)) < seen.edits
            or heartbeat < seen_heartbeat - _HEARTBEATS_FORGIVEN
        ):
            return header, True
        if heartbeat > seen_heartbeat:
            self._heartbeat = fleet, heartbeat
            self._save()
        return header, False

    def stricter(self, header: Header, stored: Mapping[str, Privacy]) -> dict[str, Privacy]:
        """Give the stricter privacy that cameras were seen with, after what is now stored."""
        restored = int(header.get(b"restored", 0))
        return {
            name: seen
            for name, seen in self._of(header).privacy.items()
            if (now := stored.get(name)) and seen.edit > max(now.edit, restored)
            if strictness(seen.level) > strictness(now.level)
        }

    def note(self, header: Header, stored: Mapping[str, Privacy]) -> None:
        """Deleted cameras are remembered too, as a snapshot may bring them back."""
        gone = [each for each in self._of(header).privacy.items() if each[0] not in stored]
        strict = [each for each in stored.items() if each[1].level != "off"]
        fleet, privacy = _fleet_of(header), dict([*gone, *strict][-_MAX_CAMERAS:])
        if self._heartbeat[0] != fleet:
            self._heartbeat = fleet, 0
        self._seen = _Seen(fleet, int(header.get(b"edits", 0)), 0, privacy)
        self._save()

    def founding(self) -> list[Command]:
        """Give the writes that go with the founding of the fleet in an empty Redis."""
        with suppress(OSError):
            if self._seen or self._file.exists():
                return self._reporting(_EMPTIED)
        _log.warning("Redis holds no fleet under this prefix, so an empty one begins")
        return []

    def rolled_back(self, header: Header) -> list[Command]:
        """Give the writes that report it, and move both counters past what anyone has seen."""
        edits = max(self._of(header).edits, int(header.get(b"edits", 0)), beyond_all()) + 1
        return [
            *self._reporting(_ROLLED_BACK),
            ("HSET", self._client.key("catalogue"), "edits", edits),
            ("SET", self._client.key("heartbeat"), max(self._heartbeat[1], beyond_all())),
        ]

    def _of(self, header: Header) -> _Seen:
        return self._seen if self._seen and self._seen.fleet == _fleet_of(header) else _Seen()

    def _reporting(self, text: str) -> list[Command]:
        _log.error(text)
        client, now_s = self._client, time.time()
        event = new_event(beyond_all(), "loss", now_s, camera=None, state="lost", text=text)
        return [
            raising_floor(client),
            ("SET", client.key("lost"), int(now_s)),
            *RedisEvents(client).saving([event]),
            client.published.event(event),
        ]

    def _save(self) -> None:
        record = _SEEN.dump_json((self._seen or _Seen())._replace(heartbeat=self._heartbeat[1]))
        # A container's files may be read-only.
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # Threads that write side by side each have a draft.
            draft = self._file.with_suffix(f".{threading.get_native_id()}")
            try:
                draft.write_bytes(record)
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)


def _fleet_of(header: Header) -> str:
    return header[b"salt"].hex()
