"""A subject's figures and sales in its open periods, and their sums in any groups."""

from datetime import date
from typing import NamedTuple, Self

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.analytics.opening import Ints, day_number, numbered_day
from headcount.history import subjects
from headcount.history.figures import ratio
from headcount.history.history import History
from headcount.history.open_periods import OpenPeriods
from headcount.history.periods import DAY_S
from headcount.history.rollup import Series
from headcount.history.subjects import Mask, Source, Subject
from headcount.history.summary_types import Doubt

# History is written some seconds late, and a camera may take as long to reconnect.
_SLACK_S = 60
_LOW_COVERAGE = 0.8
# A column `doubt` holds places in this. The highest is the one that is shown.
DOUBTS: tuple[Doubt | None, ...] = (None, "running", "new", "gap", "low")
_AS_IN_HISTORY = ("staff", "mean", "peak", "observed_s")
_SUMMED = ("in", "out", "staff", "transactions", "amount", "open_s", "gap_s", "low_s")

# Columns by name, in which NaN stands for unknown.
Table = dict[str, Floats]


class Outage(NamedTuple):
    """The seconds of each period in which a series gave no results, or too few."""

    series: Series
    gap_s: Floats
    low_s: Floats


class OpenFigures(NamedTuple):
    """Periods from before the subject existed are left out, and `unborn_s` is their length."""

    periods: OpenPeriods
    table: Table
    outages: list[Outage]
    unborn_s: float
    transactions_while_closed: float

    @classmethod
    def read(
        cls, subject: Subject, history: History, first: date, last: date, now_s: float
    ) -> Self:
        periods = OpenPeriods.of(subject.openings, subject.zone, first, last, now_s)
        figures, sources = subjects.read(subject, history, periods)
        exists = np.zeros(len(periods.at), bool)
        for source in sources:
            exists |= source.expected[periods.at]
        open_s = np.minimum(periods.ends_s, now_s) - periods.starts_s
        sales, while_closed = _sales(subject, history, periods, first, last)
        is_new = np.isin(periods.days, periods.days[~exists])[exists]
        periods = OpenPeriods(periods.edges, *(each[exists] for each in periods[1:]))
        outages = [_outage(source, periods.at, now_s) for source in sources]
        lengths_s = np.array([each[1:] for each in outages]).reshape(
            len(outages), 2, len(periods.at)
        )
        gap_s, low_s = np.max(lengths_s, 0, initial=0)
        doubts = periods.ends_s > now_s, is_new, gap_s > 0, low_s > 0
        table = {
            "in": figures.came[periods.at],
            "out": figures.went[periods.at],
            **{name: getattr(figures, name)[periods.at] for name in _AS_IN_HISTORY},
            **{name: column[exists] for name, column in sales.items()},
            "coverage": _coverage(sources, len(periods.edges) - 1)[periods.at],
            "open_s": open_s[exists],
            "gap_s": gap_s,
            "low_s": low_s,
            "doubt": np.max([rank * each for rank, each in enumerate(doubts, 1)], 0).astype(float),
        }
        return cls(periods, table, outages, float(open_s[~exists].sum()), while_closed)


def _coverage(sources: list[Source], count: int) -> Floats:
    """The mean of those that ran. An area's history also counts doors that were not there yet."""
    total, known = np.zeros((2, count))
    for part, expected in sources:
        total += np.nan_to_num(part.figures.coverage) * expected
        known += ~np.isnan(part.figures.coverage) & expected
    return ratio(total, known)


def _outage(source: Source, at: Ints, now_s: float) -> Outage:
    series, edges, figures = source.part
    due_s, expected = np.diff(np.minimum(edges, now_s))[at], source.expected[at]
    observed_s = np.minimum(figures.observed_s[at], due_s)
    is_gap = expected & (due_s - observed_s > _SLACK_S)
    # While a camera is offline its frames are missed too, and that time is a gap already.
    is_low = expected & (figures.coverage[at] * due_s < _LOW_COVERAGE * observed_s)
    return Outage(series, (due_s - observed_s) * is_gap, observed_s * is_low)


def _sales(
    subject: Subject, history: History, periods: OpenPeriods, first: date, last: date
) -> tuple[Table, float]:
    """Give columns, and the transactions in closed hours.

    A day without rows is unknown. `daily` marks the days whose sales have no times.
    """
    table = {name: np.full(len(periods.at), np.nan) for name in ("transactions", "amount")}
    table["daily"] = np.zeros(len(periods.at))
    if subject.series.kind != "area" or not len(periods.at):
        return table, np.nan
    # Hours may go past midnight.
    dates = [numbered_day(each) for each in range(day_number(first), day_number(last) + 2)]
    stored = history.rows.sales.get(subject.series.id, dates)
    if not stored:
        return table, np.nan
    sales = np.concatenate([*stored.values()])
    its_day = np.repeat([day_number(day) for day in stored], [*map(len, stored.values())])
    starts_s, is_daily = sales["start_s"], sales["length_s"] == DAY_S
    # A row belongs to the first open period that it overlaps, or else of its day.
    by_time = periods.ends_s.searchsorted(starts_s, "right")
    at = np.where(is_daily, periods.days.searchsorted(its_day), by_time)
    is_open, at = at < len(periods.at), np.minimum(at, len(periods.at) - 1)
    overlaps = periods.starts_s[at] < starts_s + np.maximum(sales["length_s"], 1)
    is_open &= np.where(is_daily, periods.days[at] == its_day, overlaps)
    known = np.isin(periods.days, periods.days[at[is_open]])
    for name in ("transactions", "amount"):
        table[name][known] = np.bincount(at[is_open], sales[name][is_open], len(known))[known]
    # The first morning may belong to the night before, which is not asked for.
    is_overnight = (periods.local_s // DAY_S != periods.days).any()
    is_asked = (its_day <= day_number(last)) & ~(is_overnight & (starts_s < periods.starts_s[0]))
    without_amount = at[is_open & np.isnan(sales["amount"])]
    table["amount"][np.isin(periods.days, periods.days[without_amount])] = np.nan
    table["daily"] = np.isin(periods.days, its_day[is_daily]).astype(float)
    return table, float(sales["transactions"][is_asked & ~is_open].sum())


def summed(table: Table, groups: Ints, count: int) -> Table:
    """Sum the rows that have the same number in `groups`, which goes from 0 to below `count`."""

    def total(values: Floats | Mask) -> Floats:
        return np.bincount(groups, np.where(np.isnan(values), 0, values), count).astype(float)

    def weighted(values: Floats) -> Floats:
        observed_s = table["observed_s"]
        return ratio(total(values * observed_s), total(observed_s * ~np.isnan(values)))

    def highest(values: Floats) -> Floats:
        np.fmax.at(most := np.full(count, np.nan), groups, values)
        return most

    sums = {
        name: np.where(total(~np.isnan(table[name])), total(table[name]), np.nan)
        for name in _SUMMED
    }
    # An area has its doors' crossings from before it was made, but not how many were inside then.
    unknown_s = total(table["observed_s"] * np.isnan(table["mean"]))
    mean = weighted(table["mean"])
    sums["mean"], sums["peak"] = np.where(
        unknown_s > _SLACK_S, np.nan, (mean, highest(table["peak"]))
    )
    # An amount that lacks some of its transactions is none.
    sums["amount"][total(np.isnan(table["amount"]) & (table["transactions"] > 0)) > 0] = np.nan
    return sums | {
        "coverage": weighted(table["coverage"]),
        "doubt": np.nan_to_num(highest(table["doubt"])),
        "conversion": ratio(sums["transactions"], sums["in"]),
        "sales_per_visitor": ratio(sums["amount"], sums["in"]),
    }
