"""The set of areas, kept in step with the database, and their doors' totals."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from headcount.analytics.area import AreaFigures, sum_area
from headcount.analytics.periods import last_occurrence_s
from headcount.analytics.shapes import Move
from headcount.results import FrameResult, Totals, timestamp
from headcount.runtime.alerts import Key, Reading, of_rule
from headcount.runtime.errors import NO_AREA, UnknownError, require_new, require_writable
from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.store.database import Database
from headcount.store.journal import Journal

_log = logging.getLogger(__name__)


class Area(NamedTuple):
    settings: AreaSettings
    read_only: bool
    totals: Totals

    def figures(self, results: Mapping[str, FrameResult]) -> AreaFigures:
        return sum_area(self.settings, results, self.totals)

    def reset_due(self, timezone: str, now_s: float) -> Totals | None:
        """Give the totals to start from, if the daily reset has come since they began."""
        if not self.settings.reset_at:
            return None
        zone = ZoneInfo(self.settings.timezone or timezone)
        fresh = zero(last_occurrence_s(self.settings.reset_at, now_s, zone))
        return fresh if str(self.totals["since"]) < str(fresh["since"]) else None

    def readings(self, results: Mapping[str, FrameResult]) -> Iterator[Reading]:
        figures = self.figures(results)
        values = {"count": figures.count, "density": figures.density, "dwell": figures.dwell_s}
        for rule in self.settings.alerts:
            key = Key(None, self.settings.id, rule.id)
            reading = of_rule(key, rule, values[rule.measure], whole=not figures.missing)
            reading.details["missing"] = figures.missing
            yield reading


class Areas:
    """Holds the stored areas, and those of the config file, which are read-only."""

    def __init__(
        self,
        database: Database,
        journal: Journal,
        configured: Sequence[AreaSettings],
        timezone: str,
        clock: Callable[[], float],
    ) -> None:
        self._database, self._journal = database, journal
        self._timezone, self._clock = timezone, clock
        # Replaced, never changed in place, so that reading needs no lock.
        self._areas: dict[str, Area] = {}
        # Cameras take the second, so it is never held while the disk is written.
        self._changing, self._counting = threading.Lock(), threading.Lock()
        for settings in database.areas():
            self._open(settings, read_only=False)
        for settings in configured:
            if settings.id in self._areas:
                _log.warning("area %s: the config file's entry hides the stored one", settings.id)
            self._open(settings, read_only=True)
        self.reset_due()

    def __iter__(self) -> Iterator[Area]:
        return (area for _, area in sorted(self._areas.items()))

    def get(self, area_id: str) -> Area:
        area = self._areas.get(area_id)
        if area is None:
            raise UnknownError(NO_AREA)
        return area

    def add(self, settings: AreaSettings) -> Area:
        with self._changing:
            require_new("area", settings.id, self._areas, MAX_AREAS)
            self._database.save_area(settings)
            return self._open(settings, read_only=False)

    def change(self, area_id: str, edit: Callable[[AreaSettings], AreaSettings]) -> Area:
        with self._changing:
            settings = edit(self._writable(area_id).settings)
            self._database.save_area(settings)
            return self._open(settings, read_only=False)

    def remove(self, area_id: str) -> None:
        with self._changing:
            self._writable(area_id)
            self._database.delete_area(area_id)
            with self._counting:
                self._areas = {key: each for key, each in self._areas.items() if key != area_id}
                self._journal.keep_totals(f"area:{area_id}", {})

    def reset(self, area_id: str) -> Area:
        with self._counting:
            return self._put(self.get(area_id)._replace(totals=zero(self._clock())))

    def reset_due(self) -> None:
        """Also makes up for a reset that fell while the service was down."""
        with self._counting:
            for area in self:
                if fresh := area.reset_due(self._timezone, self._clock()):
                    self._put(area._replace(totals=fresh))

    def note(self, camera: str, moves: Iterable[Move]) -> None:
        for move in moves:
            with self._counting:
                for area in self:
                    for door in area.settings.doors:
                        if (door.camera, f"line:{door.line}") == (camera, move.shape):
                            totals = area.totals.copy()
                            totals["in" if (move.direction == "in") != door.reverse else "out"] += 1
                            self._put(area._replace(totals=totals))

    def _open(self, settings: AreaSettings, *, read_only: bool) -> Area:
        with self._counting:
            totals = self._journal.totals(f"area:{settings.id}").get("doors")
            return self._put(Area(settings, read_only, totals or zero(self._clock())))

    def _put(self, area: Area) -> Area:
        self._areas = self._areas | {area.settings.id: area}
        self._journal.keep_totals(f"area:{area.settings.id}", {"doors": area.totals})
        return area

    def _writable(self, area_id: str) -> Area:
        area = self.get(area_id)
        require_writable("area", area_id, read_only=area.read_only)
        return area


def zero(since_s: float) -> Totals:
    return {"in": 0, "out": 0, "since": timestamp(since_s)}
