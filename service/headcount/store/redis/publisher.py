"""Writes to Redis from a thread of its own, so that a slow Redis holds up no camera."""

import logging
from collections.abc import Sequence

from headcount.store.outbox import Outbox, Repeat
from headcount.store.protocols import StoreError
from headcount.store.redis.client import Client
from headcount.store.redis.connecting import TIMEOUT_S
from headcount.store.redis.writes import Command, Fence, Write

_log = logging.getLogger(__name__)


class Publisher:
    """What cannot be written is dropped and counted. `up` tells whether the last write was made."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.outbox = Outbox[Write]()
        self.up: bool | None = None

    def start(self, repeat: Repeat) -> None:
        self.submit([("PING",)])
        repeat("redis", 0, self._send)

    def submit(self, commands: Sequence[Command], fence: Fence | None = None) -> None:
        self.outbox.put((commands, fence))

    def drain(self) -> None:
        self.outbox.drain(TIMEOUT_S)

    def _send(self) -> None:
        with self.outbox.taking() as writes:
            if not writes:
                return
            try:
                self._client.send(writes)
            except StoreError as error:
                self.outbox.dropped += len(writes)
                if self.up is not False:
                    _log.warning("cannot write to Redis: %s; counting goes on", error)
                self.up = False
            else:
                if not self.up:
                    _log.info("publishing to Redis")
                self.up = True
