"""The lengths of visits to a zone, in a form that adds up over periods and has a bounded size."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Lengths within this ratio are kept as their mean. From a second to a day, that leaves 574.
_ALIKE = 1.02
_SHORTEST_S = 0.1

# Many periods' stays. Both stores keep these records, with the minute since the epoch as `at`.
STAY = np.dtype([("at", "<u4"), ("length_s", "<f4"), ("visits", "<u4")])
StayRecords = NDArray[np.void]


class Stay(NamedTuple):
    length_s: float
    visits: int = 1


def merged(stays: Iterable[tuple[float, int]]) -> tuple[Stay, ...]:
    sums: dict[int, tuple[float, int]] = {}
    for length_s, visits in stays:
        kind = math.floor(math.log(max(length_s, _SHORTEST_S), _ALIKE))
        total_s, count = sums.get(kind, (0.0, 0))
        sums[kind] = total_s + length_s * visits, count + visits
    return tuple(sorted(Stay(total_s / count, count) for total_s, count in sums.values()))


def dwell_s(stays: StayRecords, periods: int) -> NDArray[np.float64]:
    """Give the mean, the median and the 90th percentile as rows, with a column for each `at`."""
    figures = np.full((3, periods), np.nan)
    if not len(stays):
        return figures
    # Positive floats sort as their bits do. This sort is quick on runs that are in order already.
    keys = stays["at"].astype(np.int64) << 32 | stays["length_s"].view("<u4")
    stays = stays.take(keys.argsort(kind="stable"))
    at, lengths_s, visits = (stays[name].astype(float) for name in ("at", "length_s", "visits"))
    firsts = at.searchsorted(np.arange(periods + 1))
    some = np.diff(firsts) > 0
    counts = np.add.reduceat(visits, firsts[:-1][some])
    figures[0, some] = np.add.reduceat(lengths_s * visits, firsts[:-1][some]) / counts
    # A percentile that falls between two visits lies in proportion between their lengths.
    ranks = counts.cumsum() - counts + np.outer((0.5, 0.9), counts - 1)
    lower, upper = lengths_s[visits.cumsum().searchsorted([ranks // 1, np.ceil(ranks)], "right")]
    figures[1:, some] = lower + (upper - lower) * (ranks % 1)
    return figures
