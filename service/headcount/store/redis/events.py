"""A fleet's recent events, and how its alerts and statuses stand."""

import json
from collections.abc import Mapping, Sequence

from headcount.events import AlertKey, Event
from headcount.results import to_json
from headcount.status import Health
from headcount.store.protocols import KEPT_EVENTS
from headcount.store.records import read_event
from headcount.store.redis.client import Client
from headcount.store.redis.totals import floor_of
from headcount.store.redis.writes import Command, Fence


class RedisEvents:
    """Events also go to the published stream, in the same write."""

    def __init__(self, client: Client, fence: Fence | None = None) -> None:
        self._client, self._fence = client, fence
        self._events, self._alerts = client.key("events"), client.key("alerts")
        self._statuses = client.key("statuses")

    def recent(self, after: int = 0) -> list[Event]:
        events = []
        for record in self._client.call("ZRANGEBYSCORE", self._events, f"({after}", "+inf"):
            with self._client.damaged.skipping(f"an event in the key {self._events}"):
                events.append(read_event(record))
        return events

    def next_id(self) -> int:
        newest = self._client.call("ZRANGE", self._events, -1, -1)
        number = self._client.call("ZSCORE", self._events, newest[0]) if newest else 0
        return max(floor_of(self._client), int(number) + 1)

    def alerts(self) -> Mapping[AlertKey, Event | None]:
        record = self._client.call("GET", self._alerts) or "[]"
        with self._client.damaged.skipping(f"the key {self._alerts}"):
            return {AlertKey(*key): event for key, event in json.loads(record)}
        return {}

    def statuses(self) -> Mapping[str, Health]:
        stored = self._client.call("HGETALL", self._statuses)
        with self._client.damaged.skipping(f"the key {self._statuses}"):
            return {name.decode(): Health(*json.loads(each)) for name, each in stored.items()}
        return {}

    def append(
        self,
        events: Sequence[Event],
        alerts: Mapping[AlertKey, Event | None],
        statuses: Mapping[str, Health],
    ) -> bool:
        commands = [
            *self.saving(events),
            *map(self._client.published.event, events),
            self.saving_alerts(alerts),
            ("DEL", self._statuses),
            *(("HSET", self._statuses, name, to_json(each)) for name, each in statuses.items()),
        ]
        return self._client.write(commands, self._fence)

    def saving(self, events: Sequence[Event]) -> list[Command]:
        commands: list[Command] = [("ZADD", self._events, e["id"], to_json(e)) for e in events]
        return [*commands, ("ZREMRANGEBYRANK", self._events, 0, -KEPT_EVENTS - 1)]

    def saving_alerts(self, alerts: Mapping[AlertKey, Event | None]) -> Command:
        return "SET", self._alerts, to_json(list(alerts.items()))
