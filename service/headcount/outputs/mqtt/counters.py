"""Counters of a camera's crossings that only rise, whatever is done to its lines.

Its totals fall when a line is deleted or turned round, which Home Assistant would take for a reset.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from headcount.analytics.heading import turned
from headcount.results import ShapeTotals, to_json
from headcount.status import CameraEntry

_Ways = tuple[int, int]
# The camera's counter, and for each line its counter and its totals when they were last seen.
_Record = tuple[_Ways, dict[str, tuple[_Ways, ShapeTotals]]]
_RECORD = TypeAdapter[_Record](_Record)
_NAME, _ZERO = "counted:", (0, 0)
_NEW: tuple[_Ways, ShapeTotals] = _ZERO, {"in": 0, "out": 0, "since": None}


class Counters:
    """`unsaved` has the records for the outputs' state that its owner has still to write."""

    def __init__(self, stored: Mapping[str, str]) -> None:
        self._records: dict[str, _Record] = {}
        self._listed: set[str] = set()
        self.unsaved: dict[str, str | None] = {}
        for name, record in stored.items():
            if name.startswith(_NAME):
                with suppress(ValidationError):
                    self._records[name.removeprefix(_NAME)] = _RECORD.validate_json(record)

    def advance(self, cameras: Sequence[CameraEntry]) -> None:
        """A camera that was absent from the start keeps its counters."""
        before, self._listed = self._listed, {camera.settings.id for camera in cameras}
        for name in before - self._listed:
            del self._records[name]
            self.unsaved[_NAME + name] = None
        for camera in cameras:
            old = self._records.get(name := camera.settings.id, (_ZERO, {}))
            new = self._records[name] = _advanced(old, camera)
            if new != old:
                self.unsaved[_NAME + name] = to_json(new)

    def of(self, camera: CameraEntry) -> dict[str, object]:
        counted, lines = self._records[camera.settings.id]
        own = {line.id: _named(lines.get(line.id, _NEW)[0]) for line in camera.settings.lines}
        return {**_named(counted), "lines": own}


def _advanced(record: _Record, camera: CameraEntry) -> _Record:
    counted, before = record
    lines = {line.id: before[line.id] for line in camera.settings.lines if line.id in before}
    for key, now in camera.totals.items():
        if key.kind == "line":
            own, seen = before.get(key.id, _NEW)
            seen = turned(seen, now["heading_deg"]) if "heading_deg" in now else seen
            gain = max(now["in"] - seen["in"], 0), max(now["out"] - seen["out"], 0)
            counted, lines[key.id] = _plus(counted, gain), (_plus(own, gain), now)
    return counted, lines


def _plus(one: _Ways, other: _Ways) -> _Ways:
    return one[0] + other[0], one[1] + other[1]


def _named(ways: _Ways) -> dict[str, int]:
    return {"in": ways[0], "out": ways[1]}
