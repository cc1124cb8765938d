"""Keeps the figures of one source's zones and lines."""

from dataclasses import dataclass, field
from typing import NamedTuple

from headcount.analytics.crowd import Crowd
from headcount.analytics.floor import FloorPlan
from headcount.analytics.geometry import inside
from headcount.analytics.heading import heading_deg, turned
from headcount.analytics.lines import LineCounter
from headcount.analytics.passages import FlowMeter, VisitorFilter
from headcount.analytics.trips import Trip, TripCounter
from headcount.analytics.zones import Visits
from headcount.detections import Detections
from headcount.results import (
    CameraTotals,
    CountedAs,
    Direction,
    LineCount,
    ShapeKey,
    ShapeTotals,
    ZoneCount,
)
from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line, Zone

# Without a `min_visit_s`, someone who is in a staff zone for less than this only passed through.
_STAFF_STAY_S = 2.0


class Move(NamedTuple):
    """Someone entered or left a zone, or was counted at a line.

    Someone who left a zone has a `stay_s`, unless their visit was cut short by a restart.
    """

    shape: ShapeKey
    counted_as: CountedAs
    stay_s: float | None = None


class LineCrossing(NamedTuple):
    """It has no `track` if it was held through a restart."""

    line: str
    direction: Direction
    track: int | None


@dataclass(frozen=True)
class Figures:
    """What one frame gives.

    Attributes:
        moves: All that the totals gained.
        crossings: Those of them that a line counted as `in` or `out`.
        passages: Every crossing that was made in this frame, by staff too, and with none held.
        inside: The tracks in each zone.
    """

    zones: dict[str, ZoneCount] = field(default_factory=dict)
    lines: dict[str, LineCount] = field(default_factory=dict)
    moves: list[Move] = field(default_factory=list)
    crossings: list[LineCrossing] = field(default_factory=list)
    passages: list[LineCrossing] = field(default_factory=list)
    trips: list[Trip] = field(default_factory=list)
    inside: dict[str, set[int]] = field(default_factory=dict)


class _Watch(NamedTuple):
    counter: LineCounter
    visitors: VisitorFilter
    meter: FlowMeter


def key_of(shape: Zone | Line) -> ShapeKey:
    return ShapeKey("zone" if isinstance(shape, Zone) else "line", shape.id)


class Shapes:
    """A shape's totals last as long as its id. `totals` is replaced, never changed."""

    def __init__(self, totals: CameraTotals) -> None:
        self.totals = dict(totals)
        self._visits: dict[str, Visits] = {}
        self._watches: dict[Line, _Watch] = {}
        self._trips = TripCounter([])
        self.plan: FloorPlan | None = None

    def configure(self, settings: AnalysisSettings) -> None:
        self._zones = {zone.id: zone for zone in settings.zones}
        keys = {*map(key_of, settings.zones), *map(key_of, settings.lines)}
        self._headings = {
            key_of(line): heading_deg(line, settings.rotate) for line in settings.lines
        }
        self.totals = {
            key: turned(each, self._headings[key]) if key in self._headings else each
            for key, each in self.totals.items()
            if key in keys
        }
        self._visits = {z.id: self._visits.get(z.id) or self._resumed(z) for z in settings.zones}
        self._watches = {
            line: self._watches.get(line) or self._watch(line) for line in settings.lines
        }
        if self._trips.zones != self._zones:
            self._trips = TripCounter(settings.zones)
        self.plan = FloorPlan(settings.floor) if settings.floor else None

    def _resumed(self, zone: Zone) -> Visits:
        totals = self.totals.get(key_of(zone))
        return Visits(max(totals["in"] - totals["out"], 0) if totals else 0)

    def _watch(self, line: Line) -> _Watch:
        held = totals.get("held", {}) if (totals := self.totals.get(key_of(line))) else {}
        return _Watch(LineCounter(line), VisitorFilter(line.min_stay_s, held), FlowMeter())

    def forget_tracks(self) -> None:
        self._watches = {line: self._watch(line) for line in self._watches}
        self._trips = TripCounter([*self._zones.values()])
        for visits in self._visits.values():
            visits.forget_tracks()

    def update(
        self,
        people: Detections,
        crowd: Crowd | None,
        size: tuple[int, int],
        pts_s: float,
        time: str | None,
        *,
        ending: bool = False,
    ) -> Figures:
        """With a `crowd`, it gives the zones' counts. All else goes by tracks.

        When the source is `ending`, those who have not turned back yet are counted.
        """
        figures, totals = Figures(), dict(self.totals)

        def add(shape: Zone | Line, moves: list[Move]) -> ShapeTotals:
            key = key_of(shape)
            sums = totals[key] = totals.get(key, {"in": 0, "out": 0, "since": time}).copy()
            for _, way, _ in moves:
                sums[way] = sums.get(way, 0) + 1
            figures.moves.extend(moves)
            return sums

        if self.plan and self._zones:
            self.plan.update(people, size)
        for zone in self._zones.values():
            visits = self._visits[zone.id]
            within = inside(zone.points, people.at(zone.anchor) / size)
            moves = visits.update(people, within, pts_s, zone.min_visit_s)
            sums = add(zone, [Move(key_of(zone), *each) for each in moves])
            count = float(within.sum())
            if crowd:
                count = float(crowd.people @ inside(zone.points, crowd.at(zone.anchor) / size))
            figures.inside[zone.id] = set(people.track[within].tolist())
            figures.zones[zone.id] = {
                "count": round(count),
                "in": sums["in"],
                "out": sums["out"],
                "since": sums["since"],
                "dwell_s": visits.longest_s,
                "mean_dwell_s": visits.mean_s,
                "wait_s": visits.pace.wait_s(round(count)),
            }
            if self.plan:
                figures.zones[zone.id]["density"] = self.plan.density(zone, count)
        if len(self._zones) > 1:
            present = {zone: visits.present for zone, visits in self._visits.items()}
            figures.trips.extend(self._trips.update(people, present, size, pts_s))
        tracks = set(people.track.tolist())
        for line, (counter, visitors, meter) in self._watches.items():
            passages = counter.update(people, size, pts_s)
            counted = visitors.update(passages, tracks, self._staff(line), pts_s, ending=ending)
            figures.passages.extend(LineCrossing(line.id, *each) for each in passages)
            figures.crossings.extend(
                LineCrossing(line.id, way, track) for way, track in counted if way != "staff"
            )
            sums = add(line, [Move(key_of(line), way) for way, _ in counted])
            sums["heading_deg"] = self._headings[key_of(line)]
            if visitors.held or "held" in sums:
                sums["held"] = visitors.held
            figures.lines[line.id] = {
                "in": sums["in"],
                "out": sums["out"],
                "since": sums["since"],
                "staff": sums.get("staff", 0),
                "flow": meter.update(passages, pts_s),
            }
        self.totals = totals
        return figures

    def _staff(self, line: Line) -> list[int]:
        return [
            track
            for zone in line.staff_zones
            for track, visit in self._visits[zone].present.items()
            if self._zones[zone].min_visit_s or visit.length_s >= _STAFF_STAY_S
        ]
