"""The tallies of many periods as arrays, because a report has hundreds of thousands of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.periods import MINUTE_S
from headcount.history.stays import STAY, StayRecords, merged
from headcount.history.tally import FIELDS, Tally, values_of

_PEAK = FIELDS.index("peak")


@dataclass(frozen=True, eq=False)
class Tallies:
    """It reads as a list of `Tally`.

    Attributes:
        sums: A row for each of the `FIELDS`, and a column for each period.
        stays: With the number of their period as `at`.
    """

    sums: Floats
    stays: StayRecords

    @classmethod
    def of(cls, tally: Tally) -> Self:
        stays = np.array([(0, *stay) for stay in tally.stays], STAY)
        return cls(np.array([values_of(tally)], float).T, stays)

    @classmethod
    def summed(cls, rows: Floats, stays: StayRecords, edges: Sequence[int]) -> Self:
        """Sum what is stored between each two edges. A row is a start, and then the `FIELDS`."""
        bounds, periods = np.asarray(edges), len(edges) - 1
        rows = rows[(rows[:, 0] >= edges[0]) & (rows[:, 0] < edges[-1])]
        at = bounds.searchsorted(rows[:, 0], "right") - 1
        sums = np.array([np.bincount(at, column, periods) for column in rows.T[1:]], float)
        sums[_PEAK] = 0
        np.maximum.at(sums[_PEAK], at, rows[:, 1 + _PEAK])
        at = (bounds // MINUTE_S).searchsorted(stays["at"], "right") - 1
        within = (at >= 0) & (at < periods)
        (stays := stays.compress(within))["at"] = at[within]
        return cls(sums, stays)

    def column(self, field: str) -> Floats:
        column: Floats = self.sums[FIELDS.index(field)]
        return column

    def __len__(self) -> int:
        return int(self.sums.shape[1])

    def __getitem__(self, period: int) -> Tally:
        observed_s, people_s, *counts = self.sums[:, period].tolist()
        stays = self.stays[self.stays["at"] == period % len(self)][["length_s", "visits"]]
        peak, came, went, frames, missed = map(int, counts)
        return Tally(observed_s, people_s, peak, came, went, frames, missed, merged(stays.tolist()))

    def __iter__(self) -> Iterator[Tally]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tallies | list) and list(self) == list(other)
