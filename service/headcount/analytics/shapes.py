"""Keeps the figures of one source's zones and lines."""

from typing import NamedTuple

from headcount.analytics.crowd import Crowd
from headcount.analytics.floor import FloorPlan
from headcount.analytics.geometry import inside
from headcount.analytics.heading import heading_deg, turned
from headcount.analytics.lines import LineCounter
from headcount.analytics.zones import Visits
from headcount.detections import Detections
from headcount.results import CameraTotals, Direction, ShapeKey, Totals, ZoneCount
from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line, Zone


class Move(NamedTuple):
    """Someone entered or left a zone, or crossed a line.

    Someone who left a zone has a `stay_s`, unless their visit was cut short by a restart.
    """

    shape: ShapeKey
    direction: Direction
    stay_s: float | None = None


class Figures(NamedTuple):
    zones: dict[str, ZoneCount]
    lines: dict[str, Totals]
    moves: list[Move]


def key_of(shape: Zone | Line) -> ShapeKey:
    return ShapeKey("zone" if isinstance(shape, Zone) else "line", shape.id)


class Shapes:
    """A shape's totals last as long as its id. `totals` is replaced, never changed."""

    def __init__(self, totals: CameraTotals) -> None:
        self.totals = dict(totals)
        self._visits: dict[str, Visits] = {}
        self._counters: dict[Line, LineCounter] = {}
        self._plan: FloorPlan | None = None

    def configure(self, settings: AnalysisSettings) -> None:
        self._settings, zones, floor = settings, settings.zones, settings.floor
        keys = {*map(key_of, zones), *map(key_of, settings.lines)}
        self._headings = {
            key_of(line): heading_deg(line, settings.rotate) for line in settings.lines
        }
        self.totals = {
            key: turned(each, self._headings[key]) if key in self._headings else each
            for key, each in self.totals.items()
            if key in keys
        }
        self._visits = {zone.id: self._visits.get(zone.id) or self._resumed(zone) for zone in zones}
        self._counters = {
            each: self._counters.get(each) or LineCounter(each) for each in settings.lines
        }
        self._plan = FloorPlan(floor) if floor and zones else None

    def _resumed(self, zone: Zone) -> Visits:
        totals = self.totals.get(key_of(zone))
        return Visits(max(totals["in"] - totals["out"], 0) if totals else 0)

    def forget_tracks(self) -> None:
        self._counters = {line: LineCounter(line) for line in self._counters}
        for visits in self._visits.values():
            visits.forget_tracks()

    def update(
        self,
        people: Detections,
        crowd: Crowd | None,
        size: tuple[int, int],
        pts_s: float,
        time: str | None,
    ) -> Figures:
        """With a `crowd`, it gives the zones' counts. All else goes by tracks."""
        figures, totals = Figures({}, {}, []), dict(self.totals)

        def add(shape: Zone | Line, moves: list[tuple[Direction, float | None]]) -> Totals:
            key = key_of(shape)
            sums = totals[key] = totals.get(key, {"in": 0, "out": 0, "since": time}).copy()
            if key in self._headings:
                sums["heading_deg"] = self._headings[key]
            for direction, stay_s in moves:
                sums[direction] += 1
                figures.moves.append(Move(key, direction, stay_s))
            return {"in": sums["in"], "out": sums["out"], "since": sums["since"]}

        for line, counter in self._counters.items():
            crossings = counter.update(people, size, pts_s)
            figures.lines[line.id] = add(line, [(direction, None) for direction in crossings])
        if self._plan:
            self._plan.update(people, size)
        for zone in self._settings.zones:
            visits, within = (
                self._visits[zone.id],
                inside(zone.points, people.at(zone.anchor) / size),
            )
            sums = add(zone, visits.update(people, within, pts_s, zone.min_visit_s))
            count = float(within.sum())
            if crowd:
                count = float(crowd.people @ inside(zone.points, crowd.at(zone.anchor) / size))
            figures.zones[zone.id] = {
                "count": round(count),
                "in": sums["in"],
                "out": sums["out"],
                "since": sums["since"],
                "dwell_s": visits.longest_s,
                "mean_dwell_s": visits.mean_s,
                "wait_s": visits.pace.wait_s(round(count)),
            }
            if self._plan:
                figures.zones[zone.id]["density"] = self._plan.density(zone, count)
        self.totals = totals
        return figures
