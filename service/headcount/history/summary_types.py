"""A summary as users get it. A figure that is not known is None."""

from typing import Literal, Optional

from typing_extensions import TypedDict

from headcount.history.subjects import Figure
from headcount.settings.times import Weekday

Compare = Literal["previous", "week", "year"]
# Low coverage, results that are missing, counting that began midway, or a time that is not over.
Doubt = Literal["low", "gap", "new", "running"]

_Counts = TypedDict("_Counts", {"in": int | None, "out": int | None})
_Means = TypedDict("_Means", {"in": float | None, "out": float | None, "mean": float | None})
_Span = TypedDict("_Span", {"from": str, "to": str})


class Sums(_Counts):
    """Of some open periods. `gap_s` and `low_s` are the time in which any door or zone had one."""

    staff: int | None
    mean: float | None
    peak: int | None
    transactions: int | None
    amount: float | None
    conversion: float | None
    sales_per_visitor: float | None
    coverage: float | None
    open_s: int
    gap_s: int
    low_s: int
    doubt: Doubt | None


class Hour(Sums):
    start: str
    day: str


class Day(Sums):
    day: str
    busiest_hour: str | None


class Typical(_Means):
    """The mean of those that are in no doubt. Only if there is none, that of the others."""

    doubt: Doubt | None


class Cell(Typical):
    """An hour after midnight that belongs to the day before is counted on, from `24:00`."""

    weekday: Weekday
    hour: str


class Gap(_Span):
    """A door, zone or camera gave no results, or too few, for `length_s` within a span."""

    kind: Literal["gap", "low"]
    camera: str
    line: str | None
    zone: str | None
    name: str
    length_s: int


class Change(_Means):
    """Growth, where 0.1 is a tenth more. It is None unless both spans were seen nearly whole."""

    conversion: float | None
    sales_per_visitor: float | None


class Headline(Sums):
    id: str
    name: str
    timezone: str
    first_day: str
    last_day: str
    figure: Figure
    typical_day: Typical
    change: Change | None


class Summary(Headline):
    """`hours` are given on request. `compared` is the summary of the earlier days."""

    opening_hours: dict[str, str] | None
    transactions_while_closed: int | None
    busiest_hour: Hour | None
    fullest_hour: Hour | None
    busiest_day: Day | None
    grid: list[Cell]
    days: list[Day]
    hours: list[Hour] | None
    gaps: list[Gap]
    compared: Optional["Summary"]
