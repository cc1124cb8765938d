"""The watch over a fleet's alerts, statuses and areas. One worker at a time keeps it."""

import json
import time
from collections.abc import Iterator, Sequence

from headcount.fleet.camera import FleetCamera
from headcount.fleet.front import Fleet
from headcount.fleet.lease import Lease
from headcount.outputs.redis_writes import Command
from headcount.results import to_json
from headcount.runtime import alerts
from headcount.runtime.connection import Health
from headcount.runtime.events import new_event
from headcount.store.journal import Event


class Watch:
    """Each check writes all that it found as one, or nothing; then the next finds it again."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._link = fleet, fleet.link
        self._lease: Lease | None = None
        self._alerts: alerts.Alerts | None = None
        self._events: list[Event] = []
        self._next_id = 1

    def check(self) -> None:
        known, self._alerts = self._alerts, None
        if not (self._lease and self._lease.renew()):
            lease, known = Lease(self._link, "watch"), None
            self._lease = lease if lease.take() else None
        if not self._lease:
            return
        fleet, stored = self._fleet, known.firing if known else self._fleet.journal.alerts()
        current = known or alerts.Alerts(self._emit, filter(None, stored.values()))
        cameras, self._events, self._next_id = fleet.cameras(), [], fleet.journal.next_id()
        totals = {camera.settings.id: camera.totals for camera in cameras}
        commands = [*self._statuses(cameras), *fleet.areas.counting(totals, fleet.site.timezone)]
        current.check(self._readings(cameras), time.monotonic())
        if current.firing != stored:
            commands.append(fleet.journal.saving_alerts(current.firing))
        commands += fleet.journal.saving(self._events)
        commands += map(self._link.published.event, self._events)
        if commands and not self._link.write(commands, self._lease.held):
            return
        self._alerts = current
        for event in self._events:
            if fleet.site.webhook and event["type"] == "alert":
                fleet.site.webhook.send(to_json(event))

    def close(self) -> None:
        if self._lease:
            self._lease.release()

    def _emit(self, kind: str, **details: object) -> Event:
        self._events.append(new_event(self._next_id + len(self._events), kind, details))
        return self._events[-1]

    def _statuses(self, cameras: Sequence[FleetCamera]) -> Iterator[Command]:
        key = self._link.key("statuses")
        reported = self._link.call("HGETALL", key)
        for camera in cameras:
            name, health = camera.settings.id, camera.health()
            if health != Health(*json.loads(reported.pop(name.encode(), '["connecting"]'))):
                self._emit("status", camera=name, **health._asdict())
                yield "HSET", key, name, to_json(health)
        yield from (("HDEL", key, deleted) for deleted in reported)

    def _readings(self, cameras: Sequence[FleetCamera]) -> Iterator[alerts.Reading]:
        results = {each.settings.id: each.state.result for each in cameras if each.state.result}
        for camera in cameras:
            yield from alerts.of_camera(camera.settings, camera.health(), camera.state.result)
        for area in self._fleet.areas:
            yield from area.readings(results)
