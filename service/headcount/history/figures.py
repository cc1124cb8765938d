"""What history says of each period, in the figures that users get."""

from typing import NamedTuple

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.rollup import Series
from headcount.history.rollups import Rollups
from headcount.history.stays import dwell_s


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
    staff: Floats


def of_series(series: Series, rollups: Rollups) -> PeriodFigures:
    """A line holds nobody, so it has no mean or peak. A zone counts no staff."""
    observed_s, frames = rollups.column("observed_s"), rollups.column("frames")
    seen = observed_s > 0
    held = seen & (series.kind != "line")
    mean_s, median_s, p90_s = dwell_s(rollups.stays, len(rollups))
    return PeriodFigures(
        observed_s,
        np.where(held, ratio(rollups.column("people_s"), observed_s), np.nan),
        np.where(held, rollups.column("peak"), np.nan),
        np.where(seen, rollups.column("came"), np.nan),
        np.where(seen, rollups.column("went"), np.nan),
        ratio(frames, frames + rollups.column("missed")),
        mean_s,
        median_s,
        p90_s,
        np.where(seen & (series.kind != "zone"), rollups.column("staff"), np.nan),
    )


def ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
