"""Publishes to Redis from a thread of its own, so that a slow Redis holds up no camera."""

import logging
import threading
from collections.abc import Sequence

import redis

from headcount.outputs.redis_client import TIMEOUT_S, cause_of
from headcount.outputs.redis_writes import Command, Fence, Published, queue

_log = logging.getLogger(__name__)

_MAX_WAITING = 1000

_Write = tuple[Sequence[Command], Fence | None]


class RedisPublisher:
    """What cannot be written is dropped and counted.

    Attributes:
        up: Whether the last write succeeded.
        dropped: How many records were not written.
    """

    def __init__(self, client: redis.Redis, prefix: str) -> None:
        self._client, self.keys = client, Published(prefix)
        self._waiting: list[_Write] = []
        self._changed = threading.Condition()
        self._sending = self._closed = False
        self.up: bool | None = None
        self.dropped = 0
        threading.Thread(target=self._run, name="redis", daemon=True).start()
        self.submit([("PING",)])

    def submit(self, commands: Sequence[Command], fence: Fence | None = None) -> None:
        with self._changed:
            if len(self._waiting) < _MAX_WAITING:
                self._waiting.append((commands, fence))
                self._changed.notify_all()
            else:
                self.dropped += 1

    def drain(self) -> None:
        """Wait, for a bounded time, until all that was submitted has been tried."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._sending), TIMEOUT_S)

    def close(self) -> None:
        self.drain()
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                writes, self._waiting, self._sending = self._waiting, [], True
            self._send(writes)

    def _send(self, writes: list[_Write]) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for write in writes:
            queue(pipeline, *write)
        try:
            pipeline.execute()
        except redis.RedisError as error:
            self.dropped += len(writes)
            if self.up is not False:
                _log.warning("cannot write to Redis: %s; counting goes on", cause_of(error))
            self.up = False
        else:
            if not self.up:
                _log.info("publishing to Redis")
            self.up = True
