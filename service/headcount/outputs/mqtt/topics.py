"""What the broker should retain for each camera and area. Only ids go into topics, never names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from headcount.analytics.shapes import key_of
from headcount.events import Event
from headcount.outputs.mqtt.connection import Message
from headcount.outputs.sink import AreaEntry, Overview
from headcount.results import FORMAT_VERSION, Totals, to_json
from headcount.status import CameraEntry

ONLINE, OFFLINE = "online", "offline"
# A last will covers one topic. So the others expire, unless they are sent again in time.
EXPIRES_S = 150


class Topics:
    def __init__(self, prefix: str) -> None:
        self.prefix, self.availability = prefix, f"{prefix}/availability"
        self.will = Message(self.availability, OFFLINE, retain=True)
        self.owned = [self.of(kind, "+", "+") for kind in ("camera", "area")]

    def of(self, kind: str, its_id: str, part: str) -> str:
        return f"{self.prefix}/{kind}/{its_id}/{part}"

    def event(self, event: Event) -> Message:
        return Message(f"{self.prefix}/events/{event['type']}", to_json(event))

    def retained(self, overview: Overview, *, live: bool) -> Iterator[Message]:
        """Unless the service is `live`, no count is known. Its availability comes last."""
        firing = defaultdict[tuple[str | None, str | None], list[str]](list)
        for key, event in overview.alerts.items():
            firing[key.camera, key.area] += [key.alert] if event else []
        for camera in overview.cameras:
            name = camera.settings.id
            yield from self._both("camera", name, _of_camera(camera, live), firing[name, None])
        for area in overview.areas:
            name = area.settings.id
            yield from self._both("area", name, _of_area(area, live), firing[None, name])
        yield _passing(self.availability, ONLINE) if live else self.will

    def _both(
        self, kind: str, its_id: str, figures: Mapping[str, object], alerts: list[str]
    ) -> Iterator[Message]:
        state = {"version": FORMAT_VERSION, **figures, "alerts": sorted(alerts)}
        yield _passing(self.of(kind, its_id, "state"), to_json(state))
        availability = OFFLINE if figures["count"] is None else ONLINE
        yield _passing(self.of(kind, its_id, "availability"), availability)


def _passing(topic: str, payload: str) -> Message:
    return Message(topic, payload, retain=True, expires_s=EXPIRES_S)


def _of_camera(camera: CameraEntry, live: bool) -> dict[str, object]:
    result: Mapping[str, Any] = (live and camera.state.result) or {"count": None, "zones": {}}
    lines = {line.id: _ways(camera.totals.get(key_of(line))) for line in camera.settings.lines}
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
