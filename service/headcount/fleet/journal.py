"""A fleet's recent events, and how its alerts stand."""

import json
from collections.abc import Mapping, Sequence

from headcount.fleet.link import Link
from headcount.outputs.redis_writes import Command
from headcount.results import to_json
from headcount.runtime.alerts import Key
from headcount.store.journal import KEPT_EVENTS, Event


class FleetJournal:
    def __init__(self, link: Link) -> None:
        self._link, self._events, self._alerts = link, link.key("events"), link.key("alerts")

    def events(self, first: int = 0) -> list[Event]:
        """Give those from a place on, which counts from the end if it is negative."""
        return list(map(json.loads, self._link.call("ZRANGE", self._events, first, -1)))

    def next_id(self) -> int:
        return 1 + sum(int(event["id"]) for event in self.events(-1))

    def saving(self, events: Sequence[Event]) -> list[Command]:
        commands: list[Command] = [("ZADD", self._events, e["id"], to_json(e)) for e in events]
        return commands and [*commands, ("ZREMRANGEBYRANK", self._events, 0, -KEPT_EVENTS - 1)]

    def alerts(self) -> dict[Key, Event | None]:
        """Give each alert that is watched: the event with which it fired, or None."""
        pairs = json.loads(self._link.call("GET", self._alerts) or "[]")
        return {Key(*key): event for key, event in pairs}

    def saving_alerts(self, alerts: Mapping[Key, Event | None]) -> Command:
        return "SET", self._alerts, to_json(list(alerts.items()))
