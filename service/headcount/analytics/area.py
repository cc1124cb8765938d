"""Sums an area's parts from its cameras' results."""

from collections.abc import Mapping
from dataclasses import dataclass

from headcount.results import FrameResult, Totals
from headcount.settings.area import AreaSettings


@dataclass(frozen=True)
class AreaFigures:
    """`density` and `dwell_s` are the highest of its zones'. None stands for unknown."""

    count: int | None
    density: float | None
    dwell_s: float | None
    missing: list[str]


def sum_area(area: AreaSettings, results: Mapping[str, FrameResult], totals: Totals) -> AreaFigures:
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
        count = max(totals["in"] - totals["out"], 0)
    densities = [each for zone in zones if (each := zone.get("density")) is not None]
    dwell_s = max((zone["dwell_s"] for zone in zones), default=None)
    return AreaFigures(count, max(densities, default=None), dwell_s, sorted(missing))
