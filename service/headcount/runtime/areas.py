"""The areas that there are, and their doors' totals."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
from zoneinfo import ZoneInfo

from headcount.analytics.area import AreaFigures, DoorCount, LineTotals, sum_area
from headcount.history.periods import HOUR_S, last_occurrence_s
from headcount.results import FrameResult, timestamp
from headcount.runtime.clock import Clock
from headcount.runtime.errors import NO_AREA, require_known, require_new, require_writable
from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.store.protocols import Edit, Listed, Store


class Area(NamedTuple):
    settings: AreaSettings
    read_only: bool
    doors: DoorCount

    def figures(self, results: Mapping[str, FrameResult]) -> AreaFigures:
        return sum_area(self.settings, results, self.doors)


class Areas:
    def __init__(self, store: Store, timezone: str, clock: Clock) -> None:
        self._catalogue, self._totals = store.catalogue, store.totals
        self._timezone, self._clock = timezone, clock

    def __iter__(self) -> Iterator[Area]:
        listed = self._catalogue.areas()
        return map(self._area, listed.values(), self._totals.of_areas(list(listed)))

    def get(self, area_id: str) -> Area:
        return self._area(self._listed(area_id), self._totals.of_areas([area_id])[0])

    def add(self, settings: AreaSettings) -> Area:
        def decide() -> Edit:
            require_new("area", settings.id, self._catalogue.areas(), MAX_AREAS)
            return Edit([settings])

        self._catalogue.change(decide)
        return self.reset(settings.id)

    def change(self, area_id: str, edit: Callable[[AreaSettings], AreaSettings]) -> Area:
        self._catalogue.change(lambda: Edit([edit(self._writable(area_id))]))
        return self.get(area_id)

    def remove(self, area_id: str, check: Callable[[AreaSettings], AreaSettings]) -> None:
        self._catalogue.change(lambda: Edit(deleted=[check(self._writable(area_id))]))

    def reset(self, area_id: str, people: int = 0) -> Area:
        doors = self._listed(area_id).settings.doors
        cameras = list({door.camera for door in doors})
        lines = dict(zip(cameras, self._totals.of_cameras(cameras), strict=True))
        fresh = DoorCount(since=timestamp(self._clock.wall_s()), correction=people)
        self._totals.change_area(area_id, lambda _: fresh.advanced(doors, lines))
        return self.get(area_id)

    def advance(self, area: Area, lines: LineTotals) -> Area:
        """Add who has passed its doors, after the daily reset if that has come."""

        def edit(doors: DoorCount) -> DoorCount:
            return self._after_reset(area.settings, doors).advanced(area.settings.doors, lines)

        if (doors := edit(area.doors)) != area.doors:
            self._totals.change_area(area.settings.id, edit)
        return area._replace(doors=doors)

    def _after_reset(self, area: AreaSettings, doors: DoorCount) -> DoorCount:
        """It also makes up for a reset that fell while the service was down."""
        if (now_s := self._clock.believed_s()) is None:
            return doors
        # A start in the future comes from a clock that was wrong, and would stop all resets.
        if doors.since is None or doors.since > timestamp(now_s + HOUR_S):
            return replace(doors, since=timestamp(now_s))
        if area.reset_at:
            zone = ZoneInfo(area.timezone or self._timezone)
            if doors.since < (due := timestamp(last_occurrence_s(area.reset_at, now_s, zone))):
                return DoorCount(since=due, seen=doors.seen)
        return doors

    def _area(self, listed: Listed[AreaSettings], doors: DoorCount) -> Area:
        return Area(listed.settings, listed.read_only, doors)

    def _listed(self, area_id: str) -> Listed[AreaSettings]:
        return require_known(self._catalogue.areas(), area_id, NO_AREA)

    def _writable(self, area_id: str) -> AreaSettings:
        return require_writable("area", self._listed(area_id))
