"""The rollups of many periods as arrays, because a report has hundreds of thousands of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.periods import MINUTE_S
from headcount.history.rollup import FIELDS, Rollup, values_of
from headcount.history.rows import Rows
from headcount.history.stays import STAY, StayRecords, merged

_PEAK = FIELDS.index("peak")
_TYPES = [type(each) for each in values_of(Rollup())]


@dataclass(frozen=True, eq=False)
class Rollups:
    """It reads as a list of `Rollup`.

    Attributes:
        sums: A row for each of the `FIELDS`, and a column for each period.
        stays: With the number of their period as `at`.
    """

    sums: Floats
    stays: StayRecords

    @classmethod
    def of(cls, rollup: Rollup) -> Self:
        stays = np.array([(0, *stay) for stay in rollup.stays], STAY)
        return cls(np.array([values_of(rollup)], float).T, stays)

    @classmethod
    def summed(cls, stored: Rows, edges: Sequence[int]) -> Self:
        """Sum what is stored between each two edges."""
        rows, stays = stored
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

    def __getitem__(self, period: int) -> Rollup:
        return list(self)[period]

    def __iter__(self) -> Iterator[Rollup]:
        return iter(_rollups(range(len(self)), self.sums.T, self.stays))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rollups | list) and list(self) == list(other)


def by_start(stored: Rows) -> dict[int, Rollup]:
    starts = stored.numbers[:, 0].astype(int).tolist()
    rollups = _rollups((s // MINUTE_S for s in starts), stored.numbers[:, 1:], stored.stays)
    return dict(zip(starts, rollups, strict=True))


def _rollups(places: Iterable[int], numbers: Floats, stays: StayRecords) -> list[Rollup]:
    """Each row of `numbers` takes the stays whose `at` is its place."""
    stays_at = defaultdict(list)
    for at, length_s, visits in stays.tolist():
        stays_at[at].append((length_s, visits))
    columns = (column.astype(kind).tolist() for kind, column in zip(_TYPES, numbers.T, strict=True))
    rollups = list(map(Rollup, *columns))
    for rollup, at in zip(rollups, places, strict=True):
        if at in stays_at:
            rollup.stays = merged(stays_at[at])
    return rollups
