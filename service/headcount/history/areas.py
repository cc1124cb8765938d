"""An area's history: the sum of the zones and doors that it had at each time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from headcount.analytics.area import Layout
from headcount.analytics.geometry import Floats
from headcount.history.figures import PeriodFigures, of_series, ratio
from headcount.history.history import History
from headcount.history.periods import DAY_S, LONGEST_DAYS, USUAL_LENGTH_S, Step, stored_step_s
from headcount.history.rollup import Series
from headcount.history.stays import STAY, StayRecords, dwell_s
from headcount.settings.area import AreaSettings

_STORED_STEPS: tuple[Step, ...] = ("minute", "quarter")


def extended(
    layouts: Sequence[Layout], area: AreaSettings, history: History, now_s: float
) -> tuple[Layout, ...]:
    """Give an area's layouts with a new one for the parts that it has now."""
    new = Layout.of(area, now_s)
    if layouts:
        before = {
            USUAL_LENGTH_S[step]: _gains(layouts[-1], new, history, step, now_s)
            for step in _STORED_STEPS
        }
        new = replace(new, gains_before={s: gains for s, gains in before.items() if gains})
    ended = sum(each.from_s < now_s - LONGEST_DAYS * DAY_S for each in layouts[1:])
    return *layouts[ended:], new


class PartFigures(NamedTuple):
    """Those of a zone or a door. Its `edges` leave no time to periods when it was not a part."""

    series: Series
    edges: Sequence[int]
    figures: PeriodFigures


def of_area(
    area: str, layouts: Sequence[Layout], history: History, step: Step, edges: Sequence[int]
) -> PeriodFigures:
    return with_parts(area, layouts, history, step, edges)[0]


def with_parts(
    area: str, layouts: Sequence[Layout], history: History, step: Step, edges: Sequence[int]
) -> tuple[PeriodFigures, list[PartFigures]]:
    """The first layout also covers the time before the area was made.

    A later one takes over with the next stored period. Within the period of the change, only
    `in` and `out` follow it.
    """
    step_s = stored_step_s(step)
    # A clock that was set back leaves changes out of order.
    changes_s = [*accumulate((each.from_s for each in layouts[:0:-1]), min)][::-1]
    bounds = [edges[0], *(int(s // step_s + 1) * step_s for s in changes_s), edges[-1]]
    sums, parts, stays, lengths_s = [], [], [], []
    for layout, span in zip(layouts, pairwise(bounds), strict=True):
        its_edges = np.clip(edges, *span)
        if its_edges[0] < its_edges[-1]:
            figures, its_parts, its_stays = _of_layout(
                area, layout, history, step, its_edges.tolist()
            )
            sums.append(figures)
            parts += its_parts
            stays += its_stays
            lengths_s.append(np.diff(its_edges))
    observed_s, mean, peak, came, went, coverage, staff = np.stack(sums, 1)
    passed = np.array([reduce(_plus, came), reduce(_plus, went)])
    for (old, new), change_s in zip(pairwise(layouts), changes_s, strict=True):
        if edges[0] <= change_s < edges[-1] and (
            gains := _gains(old, new, history, step, change_s)
        ):
            since = np.subtract(gains, new.gains_before.get(step_s, (0, 0)))
            period = passed[:, np.searchsorted(edges, change_s, "right") - 1]
            period[:] = np.where(since, np.maximum(np.nan_to_num(period) + since, 0), period)
    mean_s, median_s, p90_s = dwell_s(np.concatenate([np.empty(0, STAY), *stays]), len(edges) - 1)
    whole = PeriodFigures(
        np.nansum(observed_s, 0),
        _mean(mean, observed_s),
        np.fmax.reduce(peak),
        passed[0],
        passed[1],
        _mean(coverage, np.array(lengths_s)),
        mean_s,
        median_s,
        p90_s,
        reduce(_plus, staff),
    )
    return whole, parts


def _of_layout(
    area: str, layout: Layout, history: History, step: Step, edges: Sequence[int]
) -> tuple[Floats, list[PartFigures], list[StayRecords]]:
    """Give the first six `PeriodFigures` and `staff` as rows, its parts, and its zones' stays.

    Only the area's own series tells how many were inside by its doors, or in all zones at once.
    """
    own = of_series(series := Series.of_area(area), history.rollups(series, step, edges))
    observed_s, coverage, mean, peak, came, went, staff = np.full((7, len(edges) - 1), np.nan)
    uncounted, read, stays = np.zeros(len(edges) - 1, bool), [], []
    parts = [
        (Series(p.camera, "zone" if p.zone else "", p.zone or ""), False) for p in layout.zones
    ]
    parts += [(Series(door.camera, "line", door.line), door.reverse) for door in layout.doors]
    for series, reverse in parts:
        part = of_series(series, rollups := history.rollups(series, step, edges))
        read.append(PartFigures(series, edges, part))
        observed_s, coverage = _plus(observed_s, part.observed_s), _plus(coverage, part.coverage)
        uncounted |= (part.observed_s > 0) & np.isnan(part.coverage)
        if series.kind == "line":
            ways = part.came, part.went
            came, went = _plus(came, ways[reverse]), _plus(went, ways[not reverse])
            staff = _plus(staff, part.staff)
        else:
            mean, peak = _plus(mean, part.mean), np.fmax(peak, part.peak)
            stays.append(rollups.stays)
    if not layout.zones:
        mean, peak = own.mean, own.peak
    elif len(layout.zones) > 1:
        peak = np.maximum(own.peak, peak)
    mean, peak = np.where(observed_s > 0, (mean, peak), np.nan)
    # A part that did not run counts as 0. But the first release noted no coverage.
    coverage = np.where(uncounted, np.nan, coverage / len(parts))
    return np.array([observed_s / len(parts), mean, peak, came, went, coverage, staff]), read, stays


def _gains(
    old: Layout, new: Layout, history: History, step: Step, time_s: float
) -> tuple[int, int] | None:
    """Give how many more came and went by the new doors, in the stored period around a time.

    It is None if the doors that differ have no history there.
    """
    step_s, signs = stored_step_s(step), Counter(new.doors)
    signs.subtract(old.doors)
    start, came, went, seen = int(time_s // step_s) * step_s, 0, 0, False
    for door in (door for door, sign in signs.items() if sign):
        (rollup,) = history.rollups(
            Series(door.camera, "line", door.line), step, [start, start + step_s]
        )
        ways, seen = (rollup.came, rollup.went), seen or rollup.observed_s > 0
        came += signs[door] * ways[door.reverse]
        went += signs[door] * ways[not door.reverse]
    return (came, went) if seen else None


def _plus(one: Floats, other: Floats) -> Floats:
    """The sum is unknown only where both are."""
    return np.where(np.isnan(one), other, one + np.nan_to_num(other))


def _mean(rows: Floats, weights: Floats) -> Floats:
    if len(rows) == 1:
        return np.asarray(rows[0])
    return ratio(np.nansum(rows * weights, 0), np.nansum(weights * ~np.isnan(rows), 0))
