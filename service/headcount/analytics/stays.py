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
    stays = stays[np.lexsort((stays["length_s"], stays["at"]))]
    at, lengths_s, visits = stays["at"], stays["length_s"].astype(float), stays["visits"]
    counts = np.bincount(at, visits, periods)
    some = counts > 0
    figures[0, some] = np.bincount(at, lengths_s * visits, periods)[some] / counts[some]
    # A percentile that falls between two visits lies in proportion between their lengths.
    ranks = (counts.cumsum() - counts)[some] + np.outer((0.5, 0.9), counts[some] - 1)
    lower, upper = lengths_s[visits.cumsum().searchsorted([ranks // 1, np.ceil(ranks)], "right")]
    figures[1:, some] = lower + (upper - lower) * (ranks % 1)
    return figures
