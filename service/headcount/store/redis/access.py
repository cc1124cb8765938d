"""A fleet's users, keys and list of changes."""

from collections.abc import Callable, Mapping, Sequence

from headcount.store.protocols import KEPT_CHANGES
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command

# The id leads the member, as two changes may be alike in all else.
_APPEND = """
local id = (redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or 0) + 1
redis.call('ZADD', KEYS[1], id, id .. ' ' .. ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', id - ARGV[2])
"""


class RedisAccess:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._accounts, self._changes = client.key("accounts"), client.key("changes")

    def account(self, name: str) -> str | None:
        record = self._client.call("HGET", self._accounts, name)
        return _text(record) if record else None

    def accounts(self) -> dict[str, str]:
        stored = self._client.call("HGETALL", self._accounts).items()
        return {_text(name): _text(record) for name, record in stored}

    def change_accounts(
        self, decide: Callable[[Mapping[str, str]], Mapping[str, str | None]]
    ) -> None:
        def commands() -> list[Command]:
            key = self._accounts
            return [
                ("HDEL", key, name) if record is None else ("HSET", key, name, record)
                for name, record in decide(self.accounts()).items()
            ]

        self._client.transact(self._accounts, commands)
        self._client.replicate()

    def add_changes(self, records: Sequence[str]) -> None:
        self._client.run([("EVAL", _APPEND, 1, self._changes, r, KEPT_CHANGES) for r in records])

    def changes(self, before: int | None, limit: int) -> list[tuple[int, str]]:
        span = f"({before}" if before else "+inf", "-inf"
        members = self._client.call("ZREVRANGEBYSCORE", self._changes, *span, "LIMIT", 0, limit)
        return [(int(n), record) for n, _, record in (_text(m).partition(" ") for m in members)]


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace")
