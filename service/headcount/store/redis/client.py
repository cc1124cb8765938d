"""The calls to Redis, and the names of a fleet's keys."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from redis import RedisError, WatchError
from redis.sentinel import SentinelConnectionPool

from headcount.store.damage import DamagedRecords
from headcount.store.protocols import StoreError
from headcount.store.redis.connecting import TIMEOUT_S, connect, is_read_only, store_error
from headcount.store.redis.writes import Command, Fence, PublishedKeys, Write, queue

_REPLICA_WAIT_MS = 1000
_TRIES = 50
_KEYS_AT_ONCE = 500


def field_of(key: str, name: bytes) -> str:
    """Name a field of a hash, for the log."""
    return f"the field {name.decode(errors='replace')!r} of the key {key}"


class Client:
    """Every failure of Redis is a `StoreError` that names the cause."""

    def __init__(self, url: str, prefix: str, timeout_s: float = TIMEOUT_S) -> None:
        self.redis, self.published = connect(url, timeout_s), PublishedKeys(prefix)
        self.damaged = DamagedRecords("Redis")

    def key(self, *parts: str | int) -> str:
        return ":".join([self.published.prefix, "fleet", *map(str, parts)])

    def call(self, *command: str | bytes | int) -> Any:
        return self.run([command])[0]

    def run(self, commands: Sequence[Command], fence: Fence | None = None) -> list[Any]:
        """Send them together, and give their replies."""
        return self.send([(commands, fence)])

    def send(self, writes: Sequence[Write]) -> list[Any]:
        pipeline = self.redis.pipeline(transaction=False)
        for write in writes:
            queue(pipeline, *write)
        with self.explaining():
            return pipeline.execute()

    def values(self, keys: Sequence[str]) -> list[bytes | None]:
        return list(self.call("MGET", *keys)) if keys else []

    def write(self, commands: Sequence[Command], fence: Fence | None) -> bool:
        """Make them as one, and tell whether the fence let them pass."""
        return bool(self.run(commands, fence or Fence("", ()))[0])

    def transact(
        self, key: str, decide: Callable[[], Sequence[Command]], fence: Fence | None = None
    ) -> None:
        """Make the writes that `decide` gives, as one. It runs again if the key changes."""
        for _ in range(_TRIES):
            with self.explaining(), self.redis.pipeline() as pipeline, suppress(WatchError):
                pipeline.watch(key)  # type: ignore[no-untyped-call]
                if commands := decide():
                    pipeline.multi()
                    queue(pipeline, commands, fence)
                    pipeline.execute()
                return
        raise StoreError("other changes keep coming between; try again")

    def pattern(self, *parts: str) -> str:
        return "".join(f"\\{each}" for each in self.key(*parts, "")) + "*"

    def scan(self, *parts: str) -> Iterator[list[bytes]]:
        """Give the keys under a name, some at a time."""
        cursor, pattern = 0, self.pattern(*parts)
        while True:
            cursor, keys = self.call("SCAN", cursor, "MATCH", pattern, "COUNT", _KEYS_AT_ONCE)
            yield keys
            if not cursor:
                return

    def check(self) -> None:
        """Fail if Redis takes no writes. A full one, or a replica, still answers reads."""
        self.run([self._probe()])

    def replicate(self) -> None:
        """Let a replica take the writes so far, so that a failover keeps them."""
        if isinstance(self.redis.connection_pool, SentinelConnectionPool):
            # WAIT covers the stream of writes only up to its own connection's last one.
            self.run([self._probe(), ("WAIT", 1, _REPLICA_WAIT_MS)])

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            if is_read_only(error):
                # After a failover the address leads to the new master, but redis-py keeps its
                # connections to the old one. Those that other threads hold end when given back.
                self.redis.connection_pool.update_active_connections_for_reconnect()
                self.redis.connection_pool.disconnect(inuse_connections=False)
            raise store_error(error) from None

    def _probe(self) -> Command:
        return "SET", self.key("replicated"), 1
