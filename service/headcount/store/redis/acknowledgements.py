"""A fleet's acknowledgements."""

from collections.abc import Sequence

from headcount.events import Acknowledgement
from headcount.results import to_json
from headcount.store.protocols import KEPT_EVENTS
from headcount.store.records import read_acknowledgement
from headcount.store.redis.client import Client, field_of
from headcount.store.redis.writes import Command


class RedisAcknowledgements:
    def __init__(self, client: Client) -> None:
        self._client, self._key = client, client.key("acknowledgements")

    def of(self, events: Sequence[int]) -> dict[int, Acknowledgement]:
        found, records = {}, self._client.call("HMGET", self._key, *events) if events else []
        for event, record in zip(events, records, strict=True):
            if record:
                with self._client.damaged.skipping(field_of(self._key, b"%d" % event)):
                    found[event] = read_acknowledgement(record)
        return found

    def add(self, event: int, acknowledgement: Acknowledgement) -> None:
        stored = sorted(self._client.call("HKEYS", self._key), key=lambda name: (len(name), name))
        dropping = [("HDEL", self._key, each) for each in stored[: 1 - KEPT_EVENTS]]
        self._client.run([*dropping, self.saving(event, acknowledgement)])
        self._client.replicate()

    def saving(self, event: int, acknowledgement: Acknowledgement) -> Command:
        return "HSETNX", self._key, event, to_json(acknowledgement)
