"""Sums an area's parts from its cameras' results, and counts who passes its doors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from headcount.analytics.heading import turned
from headcount.analytics.opening import Opening
from headcount.results import CameraTotals, FrameResult, ShapeKey, ShapeTotals, Totals
from headcount.settings.area import AreaSettings, Door, Part

LineTotals = Mapping[str, CameraTotals]
_NEVER: ShapeTotals = {"in": 0, "out": 0, "since": None}


@dataclass(frozen=True)
class Layout:
    """The zones and doors that an area has had from some time on.

    Attributes:
        gains_before: How many more came and went by these doors than by the last layout's, in the
            stored period of the change and up to the change. It is by the period's length.
    """

    zones: tuple[Part, ...]
    doors: tuple[Door, ...]
    from_s: float = 0.0
    gains_before: Mapping[int, tuple[int, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, area: AreaSettings, from_s: float = 0.0) -> Self:
        return cls(tuple(area.zones), tuple(area.doors), from_s)

    def fits(self, area: AreaSettings) -> bool:
        return ({*self.zones}, {*self.doors}) == ({*area.zones}, {*area.doors})


class ResetRule(NamedTuple):
    """An area's daily reset. No reset is due from before the rule was given."""

    at: str
    timezone: str
    since: str


@dataclass(frozen=True)
class AreaState:
    """What is stored of an area beside its settings, above all who passed its doors.

    Attributes:
        correction: Those who were inside unseen: given at a reset, or known because they left.
        seen: Each door's line totals when they were last added, by its camera and line.
    """

    came: int = 0
    went: int = 0
    since: str | None = None
    correction: int = 0
    seen: Mapping[tuple[str, str], ShapeTotals] = field(default_factory=dict)
    reset_rule: ResetRule | None = None
    layouts: tuple[Layout, ...] = ()
    openings: tuple[Opening, ...] = ()

    @property
    def people(self) -> int:
        return max(self.came - self.went + self.correction, 0)

    @property
    def totals(self) -> Totals:
        return {"in": self.came, "out": self.went, "since": self.since}

    def reset(self, since: str, people: int = 0) -> Self:
        return replace(self, came=0, went=0, since=since, correction=people)

    def advanced(self, doors: list[Door], lines: LineTotals) -> Self:
        """Add what passed since the lines were last seen."""
        came, went, seen = self.came, self.went, {}
        for door in doors:
            key = door.camera, door.line
            now = seen[key] = lines.get(door.camera, {}).get(ShapeKey("line", door.line), _NEVER)
            before = self.seen.get(key, now)
            if before["since"] != now["since"]:
                before = _NEVER
            if "heading_deg" in now:
                before = turned(before, now["heading_deg"])
            gains = max(now["in"] - before["in"], 0), max(now["out"] - before["out"], 0)
            came, went = came + gains[door.reverse], went + gains[not door.reverse]
        correction = max(self.correction, self.went - self.came, went - came)
        return replace(self, came=came, went=went, correction=correction, seen=seen)


@dataclass(frozen=True)
class AreaFigures:
    """`density`, `dwell_s` and `wait_s` are the highest of its zones'. None stands for unknown."""

    count: int | None
    density: float | None
    dwell_s: float | None
    wait_s: float | None
    missing: list[str]
    correction: int | None = None


def sum_area(
    area: AreaSettings, results: Mapping[str, FrameResult], doors: AreaState
) -> AreaFigures:
    """`results` has the fresh ones, by camera."""
    counts, zones, missing = [], [], set()
    for part in area.zones:
        result = results.get(part.camera)
        if result and not part.zone:
            counts.append(result["count"])
        elif result and part.zone in result["zones"]:
            zones.append(result["zones"][part.zone])
            counts.append(zones[-1]["count"])
        else:
            missing.add(part.camera)
    for door in area.doors:
        if door.camera not in results or door.line not in results[door.camera]["lines"]:
            missing.add(door.camera)
    count = sum(counts) if counts else None
    if not area.zones and missing != area.cameras:
        count = doors.people
    densities = [each for zone in zones if (each := zone.get("density")) is not None]
    dwell_s = max((zone["dwell_s"] for zone in zones), default=None)
    waits_s = [each for zone in zones if (each := zone.get("wait_s")) is not None]
    # An empty queue says nothing of one beside it from which nobody has left yet.
    wait_s = max(waits_s, default=None) if any(waits_s) or len(waits_s) == len(zones) else None
    correction = None if area.zones else doors.people - doors.came + doors.went
    density = max(densities, default=None)
    return AreaFigures(count, density, dwell_s, wait_s, sorted(missing), correction)
