"""The output that keeps the warehouse equal to the site's history, from a thread of its own."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from prometheus_client.core import Metric

from headcount.analytics.opening import day_number
from headcount.history.periods import DAY_S
from headcount.history.retention import DEFAULT_DAYS
from headcount.history.rollup import series_of
from headcount.outputs import metrics
from headcount.outputs.sink import Overview, Sink, Term
from headcount.runtime.areas import Area
from headcount.runtime.registry import Registry
from headcount.runtime.summaries import series_names
from headcount.store.protocols import Repeat, StoreError
from headcount.store.records import shape_name
from headcount.warehouse import rows
from headcount.warehouse.connecting import WarehouseError, connected, options_of
from headcount.warehouse.rows import Day
from headcount.warehouse.tables import SiteTables

_log = logging.getLogger(__name__)

# A long round pauses after a turn, so that the site reports in, and the task is not taken as hung.
_POLL_S, _ROUND_S, _RETRY_S, _TURN_S = 1.0, 300.0, 60.0, 120.0
# A worker may hold history back while its store is down.
_LATE_S = DAY_S


class _Source(NamedTuple):
    """If its `basis` changes, its past may have too."""

    table: str
    name: str
    days: Callable[[float | None, float], Iterable[Day]]
    basis: str = ""


class WarehouseWriter(Sink):
    """It keeps no queue. It compares each day's checksum with the warehouse's, and sends the rest.

    All days are compared at the start and once a day, and in between only the newest.
    """

    def __init__(self, url: str, site: str, registry: Registry, repeat: Repeat) -> None:
        options_of(url)
        self._url, self._site, self._registry, self._clock = url, site, registry, registry.clock
        self._term: Term | None = None
        self._closed, self._due_s, self._compared_all_s = False, 0.0, -math.inf
        # By source, the time up to which it was compared.
        self._compared_s: dict[str, float] = {}
        self._seen_at: datetime | None = None
        self._is_up: bool | None = None
        repeat("warehouse", _POLL_S, self._step)

    def on_overview(self, overview: Overview) -> None:
        self._term = overview.term

    def metrics(self) -> Iterator[Metric]:
        if self._is_up is not None:
            yield metrics.level("warehouse_up", "1 if the last round was written", self._is_up)

    def close(self) -> None:
        self._closed = True

    def _step(self) -> None:
        term, began_s = self._term, self._clock.steady_s()
        if not term or self._closed or began_s < self._due_s:
            return
        self._due_s = began_s + _RETRY_S
        # The store's own tasks report its failures. The warehouse's must not fail a probe.
        with suppress(StoreError):
            if not term.is_current():
                self._term = self._is_up = None
                return
            try:
                with connected(self._url) as connection:
                    for _ in self._round(term, SiteTables(connection, self._site)):
                        if self._closed or self._clock.steady_s() > began_s + _TURN_S:
                            return
            except WarehouseError as error:
                if self._is_up is not False:
                    _log.warning("%s; it will be tried again each minute", error)
                self._is_up = False
                return
            if not self._is_up:
                _log.info("the warehouse is up to date with the site %s", self._site)
            self._is_up, self._due_s = True, began_s + _ROUND_S

    def _round(self, term: Term, tables: SiteTables) -> Iterator[None]:
        now_s, steady_s = self._clock.wall_s(), self._clock.steady_s()
        # If the warehouse has another last visit, it was restored, or another process wrote.
        if tables.seen_at != self._seen_at or steady_s > self._compared_all_s + DAY_S:
            self._compared_s, self._compared_all_s = {}, steady_s
        areas, history = list(self._registry.areas), self._registry.history()
        self._report_in(tables, areas)
        sources: list[_Source] = []
        for area in areas:
            of_area = partial(rows.of_an_area, area, self._zone(area), history)
            basis = repr((area.layouts, area.openings, self._zone(area)))
            sources.append(_Source("area_quarters", f"area:{area.settings.id}", of_area, basis))
            yield from self._write_sales(term, tables, area)
        for series in history.rows.series():
            if series.kind in ("", "zone", "line"):
                name = f"camera:{series.camera}:{shape_name(series)}"
                sources.append(
                    _Source("series_quarters", name, partial(rows.of_camera, series, history))
                )
        # After a pause, those that have waited longest come first.
        sources.sort(key=lambda each: self._compared_s.get(each.name + each.basis, 0))
        for table, source, days, basis in sources:
            since_s = self._compared_s.get(source + basis)
            yield from tables.write(
                table, source, days(since_s and min(since_s, now_s) - _LATE_S, now_s)
            )
            self._compared_s[source + basis] = now_s
            yield

    def _report_in(self, tables: SiteTables, areas: list[Area]) -> None:
        cameras = self._registry.cameras()
        names = series_names(each.settings for each in cameras)
        of_areas = [
            {"area": a.settings.id, "name": _text(a.settings.name or a.settings.id)}
            | {"timezone": self._zone(a).key}
            for a in areas
        ]
        of_cameras = [
            rows.key_of(series) | {"name": _text(names[series]), "status": camera.state.status}
            for camera in cameras
            for series in series_of(camera.settings)
        ]
        tables.report_in(self._registry.timezone, of_areas, of_cameras)
        self._seen_at = tables.seen_at

    def _write_sales(self, term: Term, tables: SiteTables, area: Area) -> Iterator[None]:
        """A day is deleted only if this very store had it, and it is too young to have expired."""
        history, name = term.store.history, area.settings.id
        days = list(rows.of_sales(area, self._zone(area), history))
        record, present = f"warehouse:{name}", " ".join(sorted(str(each.day) for each in days))
        if (sent := term.store.outputs.read().get(record, "")) != present:
            kept_days = history.rows.notes().get("history_days", DEFAULT_DAYS["history_days"])
            young = self._clock.wall_s() / DAY_S - kept_days
            gone = map(date.fromisoformat, {*sent.split()} - {*present.split()})
            tables.delete_sales(name, [day for day in gone if day_number(day) > young])
            term.store.outputs.write({record: present or None})
        yield from tables.write("sales", f"sales:{name}", days)

    def _zone(self, area: Area) -> ZoneInfo:
        return ZoneInfo(area.settings.timezone or self._registry.timezone)


def _text(name: str) -> str:
    """PostgreSQL's text cannot hold a NUL."""
    return name.replace("\0", " ")
