"""The messages by which Home Assistant discovers a device for each camera and area."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from headcount.outputs.mqtt.connection import Message
from headcount.outputs.mqtt.topics import Topics
from headcount.outputs.sink import Overview
from headcount.results import to_json
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings

_Owner = CameraSettings | AreaSettings
_NOW = {"state_class": "measurement", "unit_of_measurement": "people", "icon": "mdi:account-group"}
# Home Assistant takes a fall in such a total for a reset, and keeps its statistics right.
_TOTAL = {"state_class": "total_increasing", "unit_of_measurement": "people", "icon": "mdi:walk"}


class _Entity(NamedTuple):
    component: str
    path: tuple[str, ...]
    name: str
    fields: dict[str, str]


class Discovery:
    def __init__(self, prefix: str, topics: Topics) -> None:
        self._prefix, self._topics, self._node = prefix, topics, topics.prefix.replace("/", "_")
        self.owned = f"{prefix}/+/{self._node}/+/config"
        self._made: dict[tuple[str, str], tuple[_Owner, list[Message]]] = {}

    def retained(self, overview: Overview) -> list[Message]:
        before, self._made = self._made, {}
        for kind, entries in (("camera", overview.cameras), ("area", overview.areas)):
            for owner in (entry.settings for entry in entries):
                made = before.get((kind, owner.id))
                if not made or made[0] is not owner:
                    made = owner, [self._message(kind, owner, each) for each in _entities(owner)]
                self._made[kind, owner.id] = made
        return [message for _, messages in self._made.values() for message in messages]

    def _message(self, kind: str, owner: _Owner, entity: _Entity) -> Message:
        topics, object_id = self._topics, _object_id(kind, owner.id, *entity.path)
        available = topics.availability, topics.of(kind, owner.id, "availability")
        config = {
            "name": entity.name,
            "unique_id": f"{self._node}_{object_id}",
            "state_topic": topics.of(kind, owner.id, "state"),
            **entity.fields,
            "availability": [{"topic": topic} for topic in available],
            "availability_mode": "all",
            "device": {
                "identifiers": [f"{topics.prefix}/{kind}/{owner.id}"],
                "name": owner.name or owner.id,
                "manufacturer": "headcount",
                "model": kind.capitalize(),
            },
        }
        topic = f"{self._prefix}/{entity.component}/{self._node}/{object_id}/config"
        return Message(topic, to_json(config), retain=True)


def _entities(owner: _Owner) -> Iterator[_Entity]:
    yield _sensor("People", _NOW, "count")
    if owner.lines if isinstance(owner, CameraSettings) else owner.doors:
        yield from (_sensor(way.capitalize(), _TOTAL, way) for way in ("in", "out"))
    if isinstance(owner, CameraSettings):
        for zone in owner.zones:
            yield _sensor(f"{zone.name or zone.id} people", _NOW, "zones", zone.id, "count")
        for line in owner.lines:
            for way in ("in", "out"):
                yield _sensor(f"{line.name or line.id} {way}", _TOTAL, "lines", line.id, way)
    for rule in owner.alerts:
        template = f"{{{{ 'ON' if '{rule.id}' in value_json['alerts'] else 'OFF' }}}}"
        fields = {"value_template": template, "device_class": "problem"}
        yield _Entity("binary_sensor", ("alerts", rule.id), rule.name or rule.id, fields)


def _sensor(name: str, fields: dict[str, str], *path: str) -> _Entity:
    """An id holds no quote or brace, so it cannot break the template."""
    keys = "".join(f"['{key}']" for key in path)
    return _Entity(
        "sensor", path, name, {"value_template": f"{{{{ value_json{keys} }}}}", **fields}
    )


def _object_id(*words: str) -> str:
    """Home Assistant allows no dot in it. The digest keeps `a.b` apart from `a_b`."""
    digest = hashlib.sha256("/".join(words).encode()).hexdigest()[:8]
    return "_".join([*words, digest]).replace(".", "_")
