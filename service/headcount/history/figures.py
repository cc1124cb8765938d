"""What history says of each period, for a camera's series and for an area."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.stays import STAY, dwell_s
from headcount.history.tallies import Tallies
from headcount.history.tally import Series
from headcount.settings.area import AreaSettings


class PeriodFigures(NamedTuple):
    """Each has a value for each period, which is NaN where it is unknown."""

    observed_s: Floats
    mean: Floats
    peak: Floats
    came: Floats
    went: Floats
    coverage: Floats
    mean_dwell_s: Floats
    median_dwell_s: Floats
    p90_dwell_s: Floats


def of_series(series: Series, tallies: Tallies) -> PeriodFigures:
    """A line holds nobody, so it has no mean or peak."""
    observed_s, frames = tallies.column("observed_s"), tallies.column("frames")
    seen = observed_s > 0
    held = seen & (series.kind != "line")
    return PeriodFigures(
        observed_s,
        np.where(held, _ratio(tallies.column("people_s"), observed_s), np.nan),
        np.where(held, tallies.column("peak"), np.nan),
        np.where(seen, tallies.column("came"), np.nan),
        np.where(seen, tallies.column("went"), np.nan),
        _ratio(frames, frames + tallies.column("missed")),
        *dwell_s(tallies.stays, len(tallies)),
    )


def of_area(area: AreaSettings, read: Callable[[Series], Tallies]) -> PeriodFigures:
    """Add up its parts' history, which also covers the time before the area was made.

    Only the area's own series tells how many were inside by its doors, or in all zones at once.
    """
    own = of_series(series := Series.of_area(area.id), read(series))
    periods, stays = len(own.mean), [np.empty(0, STAY)]
    observed_s, coverage, mean, peak, came, went = np.full((6, periods), np.nan)
    uncounted = np.zeros(periods, bool)
    reverse = [False] * len(area.zones) + [door.reverse for door in area.doors]
    for series, reverses in zip(parts := parts_of(area), reverse, strict=True):
        part = of_series(series, tallies := read(series))
        observed_s, coverage = _plus(observed_s, part.observed_s), _plus(coverage, part.coverage)
        uncounted |= (part.observed_s > 0) & np.isnan(part.coverage)
        if series.kind == "line":
            ways = (part.went, part.came) if reverses else (part.came, part.went)
            came, went = _plus(came, ways[0]), _plus(went, ways[1])
        else:
            mean, peak = _plus(mean, part.mean), np.fmax(peak, part.peak)
            stays.append(tallies.stays)
    if not area.zones:
        mean, peak = own.mean, own.peak
    elif len(area.zones) > 1:
        peak = np.maximum(own.peak, peak)
    seen = observed_s > 0
    return PeriodFigures(
        observed_s / len(parts),
        np.where(seen, mean, np.nan),
        np.where(seen, peak, np.nan),
        came,
        went,
        # A part that did not run counts as 0. But the first release noted no coverage.
        np.where(uncounted, np.nan, coverage / len(parts)),
        *dwell_s(np.concatenate(stays), periods),
    )


def parts_of(area: AreaSettings) -> list[Series]:
    zones = [Series(p.camera, "zone", p.zone) if p.zone else Series(p.camera) for p in area.zones]
    return zones + [Series(door.camera, "line", door.line) for door in area.doors]


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)


def _plus(one: Floats, other: Floats) -> Floats:
    """The sum is unknown only where both are."""
    return np.where(np.isnan(one), other, one + np.nan_to_num(other))
