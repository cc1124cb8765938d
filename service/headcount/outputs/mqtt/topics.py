"""What the broker should retain for each camera and area. Only ids go into topics, never names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from headcount.analytics.shapes import key_of
from headcount.outputs.mqtt.connection import Message
from headcount.outputs.mqtt.counters import Counters
from headcount.outputs.sink import AreaEntry, Overview
from headcount.results import FORMAT_VERSION, Totals, to_json
from headcount.status import CameraEntry

ONLINE, OFFLINE = "online", "offline"
# A last will covers one topic. So the others expire, unless they are sent again in time.
EXPIRES_S = 150


class Topics:
    """A name that an older installation uses, while that runs, gets this one's id after an `@`."""

    def __init__(self, prefix: str, installation: str, held: Mapping[str, Message]) -> None:
        """`held` follows what the broker retains, by topic."""
        self.prefix, self.installation, self._held = prefix, installation, held
        self._plain = f"{prefix}/availability"

    @property
    def availability(self) -> str:
        own = f"{self._plain}@{self.installation}"
        return own if own in self._held or self._is_taken(self._plain) else self._plain

    @property
    def will(self) -> Message:
        return Message(self.availability, OFFLINE, retain=True, sender=self.installation)

    def patterns(self) -> list[str]:
        return [f"{self.prefix}/{each}" for each in ("+", "camera/+/+", "area/+/+")]

    def path(self, kind: str, its_id: str) -> str:
        """Give the start of a camera's or an area's topics."""
        plain = f"{self.prefix}/{kind}/{its_id}"
        own = f"{plain}@{self.installation}"
        return own if f"{own}/alias" in self._held or self._is_taken(f"{plain}/state") else plain

    def states(self, overview: Overview, counters: Counters, *, live: bool) -> Iterator[Message]:
        """Unless the service is `live`, no count is known. Its availability comes last."""
        firing = defaultdict[tuple[str | None, str | None], list[str]](list)
        for key, event in overview.alerts.items():
            firing[key.camera, key.area] += [key.alert] if event else []
        for camera in overview.cameras:
            figures = _of_camera(camera, live) | {"counted": counters.of(camera)}
            yield from self._of("camera", name := camera.settings.id, figures, firing[name, None])
        for area in overview.areas:
            name = area.settings.id
            yield from self._of("area", name, _of_area(area, live), firing[None, name])
        yield self._expiring(self.availability, ONLINE) if live else self.will

    def _of(
        self, kind: str, its_id: str, figures: Mapping[str, object], alerts: list[str]
    ) -> Iterator[Message]:
        if "@" in (path := self.path(kind, its_id)):
            yield Message(f"{path}/alias", its_id, retain=True, sender=self.installation)
        state = {"version": FORMAT_VERSION, **figures, "alerts": sorted(alerts)}
        yield self._expiring(f"{path}/state", to_json(state))
        availability = OFFLINE if figures["count"] is None else ONLINE
        yield self._expiring(f"{path}/availability", availability)

    def _expiring(self, topic: str, payload: str) -> Message:
        return Message(topic, payload, True, EXPIRES_S, self.installation)

    def _is_taken(self, topic: str) -> bool:
        if not ((message := self._held.get(topic)) and "" < message.sender < self.installation):
            return False
        signs = map(self._held.get, (self._plain, f"{self._plain}@{message.sender}"))
        return any(s and (s.sender, s.payload) == (message.sender, ONLINE) for s in signs)


def _of_camera(camera: CameraEntry, live: bool) -> dict[str, object]:
    result: Mapping[str, Any] = (live and camera.state.result) or {"count": None, "zones": {}}
    totals = {line.id: camera.totals.get(key_of(line)) for line in camera.settings.lines}
    lines = {
        line: _ways(its) | {"staff": its.get("staff", 0) if its else 0}
        for line, its in totals.items()
    }
    zones = {
        zone.id: {name: result["zones"].get(zone.id, {}).get(name) for name in ("count", "density")}
        | _ways(camera.totals.get(key_of(zone)))
        for zone in camera.settings.zones
    }
    ways = {way: sum(line[way] for line in lines.values()) for way in ("in", "out")}
    status = camera.state.status if live else OFFLINE
    return {"count": result["count"], **ways, "status": status, "zones": zones, "lines": lines}


def _of_area(area: AreaEntry, live: bool) -> dict[str, object]:
    """A count that lacks a camera is left out, as an automation would take it for the whole."""
    count = area.figures.count if live and not area.figures.missing else None
    return {"count": count, **_ways(area.totals), "missing": area.figures.missing}


def _ways(totals: Totals | None) -> dict[str, int]:
    return {"in": totals["in"], "out": totals["out"]} if totals else {"in": 0, "out": 0}
