"""A fleet's Redis, and the names of its keys. docs/storage.md says what each holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from redis.client import Pipeline
from redis.sentinel import SentinelConnectionPool

from headcount.outputs.redis_client import connect, explaining_redis
from headcount.outputs.redis_writes import Command, Fence, Published, queue

_REPLICA_WAIT_MS = 1000


class Link:
    """Every failure of Redis is a `RedisFaultError`."""

    def __init__(self, url: str, prefix: str) -> None:
        self.client, self.published = connect(url), Published(prefix)
        self.of_camera = self.published.of_camera

    def key(self, *parts: str | int) -> str:
        return ":".join([self.published.prefix, "fleet", *map(str, parts)])

    def call(self, *command: str | bytes | int) -> Any:
        return self.run([command])[0]

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """Send them together, and give their replies."""
        pipeline = self.client.pipeline(transaction=False)
        queue(pipeline, commands)
        with explaining_redis():
            return pipeline.execute()

    def values(self, keys: Sequence[str]) -> list[bytes | None]:
        return list(self.call("MGET", *keys)) if keys else []

    def write(self, commands: Sequence[Command], fence: Fence) -> bool:
        """Tell whether the fence let them pass."""
        pipeline = self.client.pipeline(transaction=False)
        queue(pipeline, commands, fence)
        with explaining_redis():
            return bool(pipeline.execute()[0])

    @contextmanager
    def watching(self, key: str) -> Iterator[Pipeline]:
        with explaining_redis(), self.client.pipeline() as pipeline:
            pipeline.watch(key)  # type: ignore[no-untyped-call]
            yield pipeline

    def replicate(self) -> None:
        """Let a replica take the writes so far, so that a failover keeps them."""
        if isinstance(self.client.connection_pool, SentinelConnectionPool):
            # WAIT covers the stream of writes only up to its own connection's last one.
            self.run([("SET", self.key("replicated"), 1), ("WAIT", 1, _REPLICA_WAIT_MS)])
