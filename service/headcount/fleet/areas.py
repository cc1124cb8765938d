"""A fleet's areas. Their doors' totals follow from the totals of the cameras' lines."""

import json
import time
from collections.abc import Callable, Iterator, Mapping

from headcount.fleet.catalogue import Catalogue, Listed
from headcount.outputs.redis_writes import Command
from headcount.results import Totals, to_json
from headcount.runtime.areas import Area, zero
from headcount.runtime.errors import NO_AREA, UnknownError, require_new, require_writable
from headcount.settings.area import MAX_AREAS, AreaSettings

_SEEN = b"seen:"
_NEVER: Totals = {"in": 0, "out": 0, "since": None}


class FleetAreas:
    """It answers as `live.areas.Areas` does."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._link = catalogue, catalogue.link

    def __iter__(self) -> Iterator[Area]:
        return (area for area, _ in self._read())

    def get(self, area_id: str) -> Area:
        return _area(self._listed(area_id), self._link.call("HGETALL", self._key(area_id)))

    def add(self, settings: AreaSettings) -> Area:
        def decide() -> list[Command]:
            require_new("area", settings.id, self._catalogue.areas(), MAX_AREAS)
            fresh = self.saving_totals(settings.id, zero(time.time()))
            return [self._catalogue.saving(settings), ("DEL", self._key(settings.id)), fresh]

        self._catalogue.change(decide)
        return self.get(settings.id)

    def change(self, area_id: str, edit: Callable[[AreaSettings], AreaSettings]) -> Area:
        self._catalogue.change(lambda: [self._catalogue.saving(edit(self._writable(area_id)))])
        return self.get(area_id)

    def remove(self, area_id: str) -> None:
        def decide() -> list[Command]:
            self._writable(area_id)
            return [("HDEL", self._link.key("areas"), area_id), ("DEL", self._key(area_id))]

        self._catalogue.change(decide)

    def reset(self, area_id: str) -> Area:
        self._listed(area_id)
        self._link.call(*self.saving_totals(area_id, zero(time.time())))
        return self.get(area_id)

    def saving_totals(self, area_id: str, totals: Totals) -> Command:
        fields = "in", totals["in"], "out", totals["out"], "since", str(totals["since"])
        return "HSET", self._key(area_id), *fields

    def counting(
        self, totals: Mapping[str, Mapping[str, Totals]], timezone: str
    ) -> Iterator[Command]:
        """Give the writes that add what passed the doors since they were last seen."""
        for area, stored in self._read():
            key, gone = self._key(area.settings.id), {f for f in stored if f.startswith(_SEEN)}
            if fresh := area.reset_due(timezone, time.time()):
                yield self.saving_totals(area.settings.id, fresh)
            for door in area.settings.doors:
                field = _SEEN + f"{door.camera}:{door.line}".encode()
                gone.discard(field)
                now = totals.get(door.camera, {}).get(f"line:{door.line}", _NEVER)
                seen = json.loads(stored[field]) if field in stored else None
                if now != seen:
                    yield "HSET", key, field, to_json(now)
                if seen and now != seen:
                    before = seen if seen["since"] == now["since"] else _NEVER
                    came, went = now["in"] - before["in"], now["out"] - before["out"]
                    yield "HINCRBY", key, "out" if door.reverse else "in", max(came, 0)
                    yield "HINCRBY", key, "in" if door.reverse else "out", max(went, 0)
            yield from (("HDEL", key, field) for field in gone)

    def _read(self) -> list[tuple[Area, Mapping[bytes, bytes]]]:
        listed = self._catalogue.areas()
        stored = self._link.run([("HGETALL", self._key(name)) for name in listed])
        return [(_area(each, s), s) for each, s in zip(listed.values(), stored, strict=True)]

    def _key(self, area_id: str) -> str:
        return self._link.key("area", area_id)

    def _listed(self, area_id: str) -> Listed[AreaSettings]:
        if listed := self._catalogue.areas().get(area_id):
            return listed
        raise UnknownError(NO_AREA)

    def _writable(self, area_id: str) -> AreaSettings:
        listed = self._listed(area_id)
        require_writable("area", area_id, read_only=listed.read_only)
        return listed.settings


def _area(listed: Listed[AreaSettings], stored: Mapping[bytes, bytes]) -> Area:
    came, went = (int(stored.get(way, 0)) for way in (b"in", b"out"))
    totals: Totals = {"in": came, "out": went, "since": stored.get(b"since", b"").decode()}
    return Area(listed.settings, listed.read_only, totals)
