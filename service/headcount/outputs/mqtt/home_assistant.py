"""The messages by which Home Assistant discovers a device for each camera and area."""

import hashlib
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from headcount.outputs.mqtt.connection import Message
from headcount.outputs.mqtt.topics import Topics
from headcount.outputs.sink import Overview
from headcount.results import to_json
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings

_Owner = CameraSettings | AreaSettings
_NOW = {"state_class": "measurement", "unit_of_measurement": "people", "icon": "mdi:account-group"}
_WAYS = "in", "out"
# After a fall, Home Assistant adds all of such a total to its statistics. So it may only fall to 0.
_TOTAL = {"state_class": "total_increasing", "unit_of_measurement": "people", "icon": "mdi:walk"}


class _Entity(NamedTuple):
    component: str
    path: tuple[str, ...]
    name: str
    fields: dict[str, str]


class Discovery:
    def __init__(self, prefix: str, topics: Topics) -> None:
        self._prefix, self._topics, self._node = prefix, topics, topics.prefix.replace("/", "_")
        self.pattern = f"{prefix}/+/{self._node}/+/config"
        self._made: dict[str, tuple[object, list[Message]]] = {}

    def announcements(self, overview: Overview) -> list[Message]:
        before, self._made, service = self._made, {}, self._topics.availability
        for kind, entries in (("camera", overview.cameras), ("area", overview.areas)):
            for entry in entries:
                path = self._topics.path(kind, (owner := entry.settings).id)
                made, inputs = before.get(path), (owner, entry.read_only, service)
                if not made or made[0] != inputs:
                    mark = f"{kind}/{owner.id}" if entry.read_only else ""
                    made = inputs, [self._message(path, owner, e, mark) for e in _entities(owner)]
                self._made[path] = made
        return [message for _, messages in self._made.values() for message in messages]

    def _message(self, path: str, owner: _Owner, entity: _Entity, configured: str) -> Message:
        topics, (kind, name) = self._topics, path.split("/")[-2:]
        object_id = _object_id(kind, name, *entity.path)
        config = {
            "name": entity.name,
            "unique_id": f"{self._node}_{object_id}",
            "state_topic": f"{path}/state",
            **entity.fields,
            "availability": [{"topic": topics.availability}, {"topic": f"{path}/availability"}],
            "availability_mode": "all",
            "device": {
                "identifiers": [path],
                "name": owner.name or owner.id,
                "manufacturer": "headcount",
                "model": kind.capitalize(),
            },
        }
        topic = f"{self._prefix}/{entity.component}/{self._node}/{object_id}/config"
        return Message(topic, to_json(config), True, None, topics.installation, configured)


def _entities(owner: _Owner) -> Iterator[_Entity]:
    yield _sensor("People", _NOW, "count")
    if isinstance(owner, CameraSettings):
        if owner.lines:
            yield from (_sensor(way.capitalize(), _TOTAL, way, of="counted") for way in _WAYS)
        for zone in owner.zones:
            yield _sensor(f"{zone.name or zone.id} people", _NOW, "zones", zone.id, "count")
        for line, way in product(owner.lines, _WAYS):
            name = f"{line.name or line.id} {way}"
            yield _sensor(name, _TOTAL, "lines", line.id, way, of="counted")
    elif owner.doors:
        yield from (_sensor(way.capitalize(), _TOTAL, way) for way in _WAYS)
    for rule in owner.alerts:
        template = f"{{{{ 'ON' if '{rule.id}' in value_json['alerts'] else 'OFF' }}}}"
        fields = {"value_template": template, "device_class": "problem"}
        yield _Entity("binary_sensor", ("alerts", rule.id), rule.name or rule.id, fields)


def _sensor(name: str, fields: dict[str, str], *path: str, of: str = "") -> _Entity:
    """An id holds no quote or brace, so it cannot break the template."""
    keys = "".join(f"['{key}']" for key in (of, *path) if key)
    return _Entity(
        "sensor", path, name, {"value_template": f"{{{{ value_json{keys} }}}}", **fields}
    )


def _object_id(*words: str) -> str:
    """Home Assistant allows no dot or @ in it. The digest keeps `a.b` apart from `a_b`."""
    digest = hashlib.sha256("/".join(words).encode()).hexdigest()[:8]
    return "_".join([*words, digest]).replace(".", "_").replace("@", "_")
