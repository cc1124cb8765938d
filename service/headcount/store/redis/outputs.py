"""The state of a fleet's outputs."""

from collections.abc import Mapping

from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command, Fence


class RedisOutputState:
    def __init__(self, client: Client, fence: Fence | None = None) -> None:
        self._client, self._fence, self._key = client, fence, client.key("outputs")

    def read(self) -> dict[str, str]:
        stored = self._client.call("HGETALL", self._key).items()
        return {name.decode(): record.decode(errors="replace") for name, record in stored}

    def write(self, records: Mapping[str, str | None]) -> bool:
        return self._client.write(self.saving(records), self._fence)

    def saving(self, records: Mapping[str, str | None]) -> list[Command]:
        return [
            ("HDEL", self._key, name) if record is None else ("HSET", self._key, name, record)
            for name, record in records.items()
        ]
