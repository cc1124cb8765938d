"""Publishes to Redis from a thread of its own, so that a slow Redis holds up no camera."""

import logging
import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from headcount.results import FORMAT_VERSION, to_json
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_MAX_WAITING = 1000
_FRAMES_KEPT = 1500
_EVENTS_KEPT = 10_000
_IDLE_STREAM_S = 24 * 3600
_TIMEOUT_S = 2.0

_Write = Callable[[Pipeline], object]


class RedisPublisher:
    """What cannot be written is dropped and counted.

    Attributes:
        up: Whether the last write succeeded.
        dropped: How many records were not written.
    """

    def __init__(self, url: str, prefix: str) -> None:
        try:
            # A retry after a lost reply would add the same frame twice.
            self._client = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                retry=Retry(NoBackoff(), 0),
            )
            self._client.connection_pool.make_connection()
        except (ValueError, TypeError):
            raise HeadcountError(
                "redis_url: must be like redis://:password@host:6379/0, rediss://… or unix://…, "
                "with the password percent-encoded"
            ) from None
        self._prefix = prefix
        self._waiting: queue.Queue[_Write | None] = queue.Queue(_MAX_WAITING)
        self.up: bool | None = None
        self.dropped = 0
        self._thread = threading.Thread(target=self._run, name="redis", daemon=True)
        self._thread.start()
        self._submit(lambda pipeline: pipeline.ping())

    def frame(self, camera_id: str, json: str, fresh_s: float) -> None:
        key = f"{self._prefix}:camera:{camera_id}"

        def write(pipeline: Pipeline) -> None:
            pipeline.xadd(f"{key}:frames", {"data": json}, maxlen=_FRAMES_KEPT)
            pipeline.expire(f"{key}:frames", _IDLE_STREAM_S)
            pipeline.set(f"{key}:latest", json, px=int(fresh_s * 1000))

        self._submit(write)

    def withdraw(self, camera_id: str) -> None:
        """Remove a camera's `latest`, which is no longer true."""
        self._submit(lambda pipeline: pipeline.delete(f"{self._prefix}:camera:{camera_id}:latest"))

    def event(self, event: Mapping[str, object]) -> None:
        json = to_json({"version": FORMAT_VERSION, **event})
        key = f"{self._prefix}:events"
        self._submit(lambda pipeline: pipeline.xadd(key, {"data": json}, maxlen=_EVENTS_KEPT))

    def close(self) -> None:
        with suppress(queue.Full):
            self._waiting.put(None, timeout=_TIMEOUT_S)
        self._thread.join(_TIMEOUT_S)

    def _submit(self, write: _Write) -> None:
        try:
            self._waiting.put_nowait(write)
        except queue.Full:
            self.dropped += 1

    def _run(self) -> None:
        with self._client:
            while True:
                batch = [self._waiting.get()]
                batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
                self._send([write for write in batch if write])
                if None in batch:
                    return

    def _send(self, writes: list[_Write]) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for write in writes:
            write(pipeline)
        try:
            pipeline.execute()
        except redis.RedisError as error:
            self.dropped += len(writes)
            if self.up is not False:
                # A mistyped URL can put a password where the error's text quotes the host.
                _log.warning("cannot write to Redis (%s); counting goes on", type(error).__name__)
            self.up = False
        else:
            if not self.up:
                _log.info("publishing to Redis")
            self.up = True
