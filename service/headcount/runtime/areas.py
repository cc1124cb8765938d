"""The areas that there are, with their doors' totals, daily resets, past layouts and past hours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from zoneinfo import ZoneInfo

from headcount.analytics.area import AreaFigures, AreaState, Layout, LineTotals, ResetRule, sum_area
from headcount.analytics.opening import Opening, followed
from headcount.history.areas import extended
from headcount.history.history import History
from headcount.history.periods import HOUR_S, last_occurrence_s
from headcount.results import FrameResult, timestamp
from headcount.runtime.clock import Clock
from headcount.runtime.errors import NO_AREA, require_known, require_new, require_writable
from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.store.protocols import Edit, Listed, Store


class Area(NamedTuple):
    settings: AreaSettings
    read_only: bool
    state: AreaState

    @property
    def layouts(self) -> Sequence[Layout]:
        return self.state.layouts or [Layout.of(self.settings)]

    @property
    def openings(self) -> Sequence[Opening]:
        return self.state.openings or [Opening.of(self.settings)]

    def figures(self, results: Mapping[str, FrameResult]) -> AreaFigures:
        return sum_area(self.settings, results, self.state)


class Areas:
    def __init__(
        self, store: Store, history: Callable[[], History], timezone: str, clock: Clock
    ) -> None:
        self._catalogue, self._totals, self._history = store.catalogue, store.totals, history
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
        return self._followed(self.reset(settings.id))

    def change(self, area_id: str, edit: Callable[[AreaSettings], AreaSettings]) -> Area:
        self._followed(self.get(area_id))
        self._catalogue.change(lambda: Edit([edit(self._writable(area_id))]))
        return self._followed(self.get(area_id))

    def remove(self, area_id: str, check: Callable[[AreaSettings], AreaSettings]) -> None:
        self._catalogue.change(lambda: Edit(deleted=[check(self._writable(area_id))]))

    def reset(self, area_id: str, people: int = 0) -> Area:
        doors = self._listed(area_id).settings.doors
        cameras = list({door.camera for door in doors})
        lines = dict(zip(cameras, self._totals.of_cameras(cameras), strict=True))
        since = timestamp(self._clock.wall_s())
        self._totals.change_area(area_id, lambda s: s.advanced(doors, lines).reset(since, people))
        return self.get(area_id)

    def advance(self, area: Area, lines: LineTotals) -> Area:
        """Add who has passed its doors, after the daily reset if that has come."""
        doors = area.settings.doors
        return self._edited(
            self._followed(area), lambda s: self._after_reset(s).advanced(doors, lines)
        )

    def _followed(self, area: Area) -> Area:
        """Note when its parts, hours or reset changed, whether by a route or in the config file."""
        settings, known, now_s = area.settings, area.state.layouts, self._clock.wall_s()
        layouts = known
        if not (known and known[-1].fits(settings)):
            layouts = extended(known, settings, self._history(), now_s)
        zone = settings.timezone or self._timezone
        rule = ResetRule(settings.reset_at, zone, timestamp(now_s)) if settings.reset_at else None

        def edit(state: AreaState) -> AreaState:
            if not (rule and state.reset_rule and rule[:2] == state.reset_rule[:2]):
                state = replace(state, reset_rule=rule)
            # Another thread or process may have noted the change first.
            if state.openings == area.state.openings:
                state = replace(state, openings=followed(state.openings, settings, now_s))
            return replace(state, layouts=layouts) if state.layouts == known else state

        return self._edited(area, edit)

    def _edited(self, area: Area, edit: Callable[[AreaState], AreaState]) -> Area:
        if (state := edit(area.state)) != area.state:
            self._totals.change_area(area.settings.id, edit)
        return area._replace(state=state)

    def _after_reset(self, state: AreaState) -> AreaState:
        """It also makes up for a reset that fell while the service was down."""
        if (now_s := self._clock.believed_s()) is None:
            return state
        # A start in the future comes from a clock that was wrong, and would stop all resets.
        now, future, rule = timestamp(now_s), timestamp(now_s + HOUR_S), state.reset_rule
        if state.since is None or state.since > future:
            return replace(state, since=now)
        if rule and rule.since > future:
            return replace(state, reset_rule=rule._replace(since=now))
        if rule:
            due = timestamp(last_occurrence_s(rule.at, now_s, ZoneInfo(rule.timezone)))
            if max(state.since, rule.since) < due:
                return state.reset(due)
        return state

    def _area(self, listed: Listed[AreaSettings], state: AreaState) -> Area:
        return Area(listed.settings, listed.read_only, state)

    def _listed(self, area_id: str) -> Listed[AreaSettings]:
        return require_known(self._catalogue.areas(), area_id, NO_AREA)

    def _writable(self, area_id: str) -> AreaSettings:
        return require_writable("area", self._listed(area_id))
