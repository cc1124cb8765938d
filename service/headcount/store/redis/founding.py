"""Tells a fleet that is new from one whose Redis has lost it."""

import hashlib
import logging
import time
from contextlib import suppress

from platformdirs import user_state_path

from headcount.events import new_event
from headcount.store.counter import beyond_all
from headcount.store.redis.client import Client
from headcount.store.redis.events import RedisEvents
from headcount.store.redis.totals import raising_floor
from headcount.store.redis.writes import Command

_log = logging.getLogger(__name__)

_LOST = (
    "Redis has lost the fleet's cameras, totals and history; restore them with `headcount restore`"
)


class Membership:
    """Whether this process, or an earlier one on this machine, has seen the fleet in Redis."""

    def __init__(self, url: str, prefix: str) -> None:
        # The login is left out, since its password may change.
        digest = hashlib.sha256(f"{url.rpartition('@')[2]} {prefix}".encode()).hexdigest()
        self._mark, self._seen = user_state_path("headcount") / f"fleet-{digest[:16]}", False

    def note(self) -> None:
        self._seen = True
        # A container's files may be read-only.
        with suppress(OSError):
            self._mark.parent.mkdir(parents=True, exist_ok=True)
            self._mark.touch()

    def founding(self, client: Client) -> list[Command]:
        """Give the writes that go with the founding of the fleet in an empty Redis."""
        with suppress(OSError):
            self._seen = self._seen or self._mark.exists()
        if not self._seen:
            _log.warning("Redis holds no fleet under this prefix, so an empty one begins")
            return []
        _log.error(_LOST)
        event = new_event(beyond_all(), "loss", time.time(), camera=None, state="lost", text=_LOST)
        return [
            raising_floor(client),
            ("SET", client.key("lost"), int(time.time())),
            *RedisEvents(client).saving([event]),
            client.published.event(event),
        ]
