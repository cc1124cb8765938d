"""Follows all cameras and areas: it counts the doors, and makes the events of alerts and statuses.

One process at a time runs it.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from headcount.analytics import alerts
from headcount.analytics.alerts import Alerts, Reading
from headcount.analytics.area import LineTotals
from headcount.analytics.opening import Opening
from headcount.events import Event, new_event
from headcount.history.rollup import Rollup, Series
from headcount.outputs.sink import AreaEntry, Overview, Sink, Term
from headcount.results import FrameResult
from headcount.runtime.adoption import Adoption
from headcount.runtime.areas import Area
from headcount.runtime.registry import Registry
from headcount.settings.area import AreaSettings
from headcount.status import CameraEntry, Health, fresh_results
from headcount.store.protocols import StoreError

_log = logging.getLogger(__name__)

# An area's count stands for the time since the last check, up to this long.
_LONGEST_GAP_S = 5.0
# A camera's id or an area's, as in an alert's key.
_Owner = tuple[str | None, str | None]


class Monitor:
    """Each check stores all its events as one, or none; then the next finds them again."""

    def __init__(self, registry: Registry, sinks: Sequence[Sink]) -> None:
        self._registry, self._log, self._sinks = registry, registry.store.events, sinks
        self._clock = registry.clock
        self._stored: tuple[Alerts, Mapping[str, Health]] | None = None
        self._term: Term | None = None
        self._events: list[Event] = []
        self._areas: list[AreaEntry] = []
        self._failing: set[_Owner] = set()
        self._adoption = Adoption(registry, self._emit)
        self._checked_s, self._lasts_s = self._clock.steady_s(), 0.0

    def check(self) -> None:
        now_s = self._clock.steady_s()
        self._checked_s, self._lasts_s = now_s, min(now_s - self._checked_s, _LONGEST_GAP_S)
        stored, self._stored, self._events = self._stored, None, []
        self._areas = []
        self._term = self._term or Term(self._registry.store, self._log.next_id())
        watched, reported = stored or (Alerts(self._emit, self._log.alerts()), self._log.statuses())
        cameras, before = self._registry.cameras(), watched.firing
        statuses = {camera.settings.id: camera.state.health for camera in cameras}
        for name, health in statuses.items():
            if health != reported.get(name, Health("connecting")):
                self._emit("status", camera=name, **health._asdict())
        self._adoption.check()
        watched.check(self._readings(cameras, watched), now_s)
        changed = self._events or (watched.firing, statuses) != (before, reported)
        if changed and not self._log.append(self._events, watched.firing, statuses):
            return
        self._stored = watched, statuses
        for event in self._events:
            if event["type"] == "alert":
                level = logging.WARNING if event["state"] == "firing" else logging.INFO
                _log.log(level, "%s", event["text"])
            for sink in self._sinks:
                sink.on_event(event)
        for sink in self._sinks:
            sink.on_overview(Overview(cameras, self._areas, watched.firing, self._term))

    def _emit(self, kind: str, **details: object) -> Event:
        number = self._events[-1]["id"] + 1 if self._events else self._log.next_id()
        self._events.append(new_event(number, kind, self._clock.wall_s(), **details))
        return self._events[-1]

    def _readings(self, cameras: Sequence[CameraEntry], watched: Alerts) -> list[Reading]:
        """A camera or an area whose check fails is named once, and its alerts stay as they are."""
        results, lines = fresh_results(cameras), {c.settings.id: c.totals for c in cameras}
        areas = list(self._registry.areas)
        closed = self._closed_cameras([each.settings for each in areas])
        checks: dict[_Owner, Callable[[], Iterable[Reading]]] = {
            (each.settings.id, None): partial(self._of_camera, each, closed) for each in cameras
        }
        for area in areas:
            checks[None, area.settings.id] = partial(self._of_area, area, lines, results)
        readings, failing = [], set()
        for owner, check in checks.items():
            try:
                readings += list(check())
            except StoreError:
                raise
            except Exception:  # noqa: BLE001 - The others must still be checked.
                failing.add(owner)
                if owner not in self._failing:
                    name = f"camera {owner[0]}" if owner[0] else f"area {owner[1]}"
                    _log.exception("%s: its alerts cannot be checked, and are set aside", name)
        self._failing = failing
        return readings + [Reading(key) for key in watched.firing if key[:2] in failing]

    def _closed_cameras(self, areas: Sequence[AreaSettings]) -> set[str]:
        """Name those that are in areas with opening hours, of which none is open."""
        in_closed, in_open = set[str](), set[str]()
        for area in areas:
            if area.has_hours:
                (in_open if self._is_open(area) else in_closed).update(area.cameras)
        return in_closed - in_open

    def _is_open(self, area: AreaSettings) -> bool:
        return Opening.of(area).is_open(self._now(area.timezone))

    def _of_camera(self, camera: CameraEntry, closed: set[str]) -> Iterable[Reading]:
        settings, is_open = camera.settings, camera.settings.id not in closed
        readings = alerts.of_camera(settings, camera.state, is_open=is_open)
        return alerts.within_hours(readings, settings.alerts, self._now(), is_open=is_open)

    def _now(self, timezone: str | None = None) -> datetime:
        zone = ZoneInfo(timezone or self._registry.timezone)
        return datetime.fromtimestamp(self._clock.wall_s(), zone)

    def _of_area(
        self, area: Area, lines: LineTotals, results: Mapping[str, FrameResult]
    ) -> Iterable[Reading]:
        area = self._registry.areas.advance(area, lines)
        settings, figures, lasts_s = area.settings, area.figures(results), self._lasts_s
        self._areas.append(AreaEntry(settings, figures, area.state.totals, area.read_only))
        if (count := figures.count) is not None:
            series, rollup = Series.of_area(settings.id), Rollup(lasts_s, count * lasts_s, count)
            self._registry.store.area_history.note(self._clock.wall_s(), {series: rollup})
        readings, now = alerts.of_area(settings, figures), self._now(settings.timezone)
        return alerts.within_hours(readings, settings.alerts, now, is_open=self._is_open(settings))
