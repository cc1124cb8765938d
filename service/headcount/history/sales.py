"""An area's sales as they are stored, and how a till's export joins them."""

import zlib
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from headcount.analytics.geometry import Floats
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S

# A receipt has a `length_s` of 0, and a whole day one of `DAY_S`. An unknown amount is NaN.
# `till` is the checksum of its name.
SALE = np.dtype(
    [
        ("start_s", "<i8"),
        ("length_s", "<u4"),
        ("till", "<u4"),
        ("transactions", "<u4"),
        ("amount", "<f8"),
    ]
)
SaleRecords = NDArray[np.void]
# By the date in the area's time zone.
SalesByDay = dict[date, SaleRecords]
NO_SALES: SaleRecords = np.empty(0, SALE)


class SalesRows(Protocol):
    """A store's side of sales. It passes over a day that is damaged."""

    def areas(self) -> list[str]:
        """Name those that may have sales, among them deleted ones."""

    def checksums(self, area: str) -> dict[date, int]:
        """Give each day that has sales, with a number that changes when they do."""

    def get(self, area: str, days: Sequence[date]) -> SalesByDay:
        """Days without sales are left out."""

    def change(self, area: str, decide: Callable[[], SalesByDay]) -> None:
        """Replace whole days, all or none. `decide` runs again if another process came between."""


class SalesQuarters(NamedTuple):
    starts_s: NDArray[np.int64]
    transactions: Floats
    amount: Floats


def by_quarter(sales: SaleRecords) -> SalesQuarters:
    """Sum them by the quarter of an hour in which they start. Only those with sales are given."""
    starts_s, at = np.unique(sales["start_s"] // QUARTER_S * QUARTER_S, return_inverse=True)
    sums = (np.bincount(at, sales[name], len(starts_s)) for name in ("transactions", "amount"))
    return SalesQuarters(starts_s, *(each.astype(float) for each in sums))


def till_number(name: str) -> int:
    return zlib.crc32(name.strip().casefold().encode())


class Merged(NamedTuple):
    """Stored sales with a file's among them.

    Attributes:
        days: Those that change.
        replaced: How many stored transactions give way.
        unmatched: How many of those have a time at which the file has no row.
    """

    days: SalesByDay
    replaced: int
    unmatched: int


def merged(stored: SalesByDay, new: SalesByDay) -> Merged:
    """On each of its days, a file replaces its till's sales from its first row to its last."""
    days, replaced, unmatched = {}, 0, 0
    first_s, last_s = new[min(new)]["start_s"].min(), _ends_s(new[max(new)]).max()
    for day, sales in new.items():
        old = stored.get(day, NO_SALES)
        gone = (
            (old["till"] == sales["till"][0]) & (_ends_s(old) > first_s) & (old["start_s"] < last_s)
        )
        replaced += int(old["transactions"][gone].sum())
        # A spreadsheet drops the seconds when it saves a file again.
        matched = np.isin(old["start_s"] // 60, sales["start_s"] // 60)
        unmatched += int(old["transactions"][gone & ~matched].sum())
        both = np.concatenate([old[~gone], sales])
        both = both[np.lexsort((both["start_s"], both["till"]))]
        if both.tobytes() != old.tobytes():
            days[day] = both
    return Merged(days, replaced, unmatched)


def _ends_s(sales: SaleRecords) -> NDArray[np.int64]:
    """A whole day may have 25 hours."""
    ends_s: NDArray[np.int64] = sales["start_s"] + np.maximum(sales["length_s"], 1)
    ends_s[sales["length_s"] == DAY_S] += HOUR_S
    return ends_s


def delete_sales(rows: SalesRows, area: str, is_deleted: Callable[[date], bool]) -> None:
    rows.change(area, lambda: {day: NO_SALES for day in rows.checksums(area) if is_deleted(day)})


def expire_sales(rows: SalesRows, after_s: float, until_s: float) -> None:
    """Delete the days that end in a span. They end within a day of when they do in UTC."""

    def is_old(day: date) -> bool:
        return after_s < datetime.combine(day, time(), UTC).timestamp() <= until_s - 2 * DAY_S

    for area in rows.areas():
        delete_sales(rows, area, is_old)


def copy_sales(source: SalesRows, target: SalesRows) -> None:
    for area in source.areas():
        target.change(area, source.get(area, [*source.checksums(area)]).copy)
