"""Sums up a subject's open hours on some days, and compares them with earlier days."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, cast

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.analytics.opening import Ints, numbered_day, weekdays_of
from headcount.history.figures import ratio
from headcount.history.history import History
from headcount.history.open_figures import DOUBTS, OpenFigures, Table, summed
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S
from headcount.history.subjects import Mask, Subject
from headcount.history.summary_types import (
    Cell,
    Change,
    Compare,
    Day,
    Gap,
    Headline,
    Hour,
    Summary,
    Sums,
)
from headcount.settings.times import WEEKDAYS

MAX_DAYS = 800
MAX_GAPS = 100
# Spans that lack more of their open time than this are not compared.
_MOST_MISSING = 0.02
_MEANS = ("in", "out", "mean")
_RATES = {"conversion": "transactions", "sales_per_visitor": "amount"}
_DECIMALS = {"mean": 2, "coverage": 3, "amount": 2, "conversion": 4, "sales_per_visitor": 2}
_SUMS = [name for name in Sums.__annotations__ if name != "doubt"]


class Days(NamedTuple):
    """The last is one of them."""

    first: date
    last: date

    def earlier(self, compare: Compare) -> "Days":
        """Whole months go back by months. Other days keep their weekdays in the year before."""
        first, end = self.first, self.last + timedelta(1)
        if compare != "week" and first.day == end.day == 1:
            months = [12 * each.year + each.month - 1 for each in (first, end)]
            back = 12 if compare == "year" else months[1] - months[0]
            first, end = (date((each - back) // 12, (each - back) % 12 + 1, 1) for each in months)
            return Days(first, end - timedelta(1))
        shift = timedelta({"week": 7, "year": 364}.get(compare, (end - first).days))
        return Days(first - shift, self.last - shift)


def headline(
    subject: Subject, history: History, days: Days, now_s: float, compare: Compare | None = None
) -> Headline:
    """Give only the summary's first figures, which is quicker."""
    return _compared(subject, history, days, now_s, compare)[0].headline()


def summary(
    subject: Subject,
    history: History,
    days: Days,
    now_s: float,
    compare: Compare | None = None,
    *,
    with_hours: bool = False,
) -> Summary:
    now, before = _compared(subject, history, days, now_s, compare)
    return now.summary(with_hours, before.summary(with_hours, None) if before else None)


def _compared(
    subject: Subject, history: History, days: Days, now_s: float, compare: Compare | None
) -> tuple["_Sums", "_Sums | None"]:
    now = _Sums(subject, history, days, now_s)
    if not compare:
        return now, None
    earlier, until_s = days.earlier(compare), now_s
    # Days that are not over are compared up to the same point, by the clock on the wall.
    if not now.is_over(now_s):
        quarter = datetime.fromtimestamp(now_s // QUARTER_S * QUARTER_S, subject.zone)
        until_s = (quarter - (days.first - earlier.first)).timestamp()
    before = _Sums(subject, history, earlier, until_s)
    now.compare(before, now_s)
    return now, before


class _Sums:
    def __init__(self, subject: Subject, history: History, days: Days, now_s: float) -> None:
        self._subject, self._days = subject, days
        self._open = OpenFigures.read(subject, history, *days, now_s)
        self._day_numbers, self._day_of = np.unique(self._open.periods.days, return_inverse=True)
        self._by_day = summed(self._open.table, self._day_of, len(self._day_numbers))
        self._total = self._total_of(np.ones(len(self._day_of), bool))
        self._change: Change | None = None

    def is_over(self, now_s: float) -> bool:
        today = datetime.fromtimestamp(now_s, self._subject.zone).date()
        return today > self._days.last and not (self._open.periods.ends_s > now_s).any()

    def compare(self, before: "_Sums", now_s: float) -> None:
        total, is_fair = (
            self._total_of(self._open.periods.ends_s <= now_s),
            self._is_whole() and before._is_whole(),
        )
        growth = {
            name: ratio(total[name], before._total[name]) - 1 if is_fair else np.array([np.nan])
            for name in Change.__annotations__
        }
        self._change = cast(Change, {name: _numbers(each, 4)[0] for name, each in growth.items()})

    def headline(self) -> Headline:
        subject, (usual,) = (
            self._subject,
            self._typical(self._by_day, np.zeros_like(self._day_numbers), 1),
        )
        about = {
            "id": subject.series.id or subject.series.camera,
            "name": subject.name,
            "timezone": subject.zone.key,
            "first_day": str(self._days.first),
            "last_day": str(self._days.last),
            "figure": subject.figure,
        }
        return cast(
            Headline, about | _rows(self._total)[0] | {"typical_day": usual, "change": self._change}
        )

    def summary(self, with_hours: bool, compared: Summary | None) -> Summary:
        periods, figure = self._open.periods, self._subject.figure
        # Where one day's hours end and the next's begin, an hour has a part in each.
        is_first = (
            np.diff(periods.hours, prepend=-1) + np.abs(np.diff(periods.days, prepend=-1)) > 0
        )
        firsts, hour_of = np.flatnonzero(is_first), is_first.cumsum() - 1
        by_hour = summed(self._open.table, hour_of, len(firsts))
        for name in (*_RATES, *_RATES.values()):
            by_hour[name][self._open.table["daily"][firsts] > 0] = np.nan

        def hours(which: Ints) -> list[Hour]:
            rows = _rows({name: column[which] for name, column in by_hour.items()})
            starts, days = periods.hours[firsts[which]], periods.days[firsts[which]]
            return [
                cast(Hour, {"start": self._time(start), "day": str(numbered_day(day)), **row})
                for start, day, row in zip(starts, days, rows, strict=True)
            ]

        days = self._listed_days(by_hour[figure], firsts)
        (busiest_day,) = [days[at] for at in _highest(self._by_day[figure])] or [None]
        return {
            **self.headline(),
            "opening_hours": dict(self._subject.openings[0][-1].hours or {}) or None,
            "transactions_while_closed": _numbers(
                np.array([self._open.transactions_while_closed]), 0
            )[0],
            "busiest_hour": next(iter(hours(_highest(by_hour[figure]))), None),
            "fullest_hour": next(iter(hours(_highest(by_hour["peak"]))), None),
            "busiest_day": busiest_day,
            "grid": self._grid(by_hour, firsts),
            "days": days,
            "hours": hours(np.arange(len(firsts))) if with_hours else None,
            "gaps": self._gaps(),
            "compared": compared,
        }

    def _total_of(self, taken: Mask) -> Table:
        """Rates are those of the days that have sales, and of these, the ones in no doubt."""
        table = {name: column[taken] for name, column in self._open.table.items()}
        total, days = summed(table, np.zeros(taken.sum(), int), 1), self._by_day
        for name in ("open_s", "gap_s", "low_s"):
            total[name] = np.nan_to_num(total[name])
        for rate, name in _RATES.items():
            known = ~np.isnan(days[name] + days["in"])
            sound = known & (days["doubt"] == 0)
            some = sound if sound.any() else known
            total[rate] = ratio(*(days[each][some].sum(keepdims=True) for each in (name, "in")))
        return total

    def _is_whole(self) -> bool:
        missing_s = self._total["gap_s"] + self._total["low_s"] + self._open.unborn_s
        return bool(missing_s[0] <= _MOST_MISSING * self._total["open_s"][0])

    def _typical(self, table: Table, groups: Ints, count: int) -> list[dict[str, Any]]:
        """Give the mean of each group's rows. Doubtful ones would pull it down."""
        seen = ~np.isnan(table[self._subject.figure])
        sound = seen & (table["doubt"] == 0)
        has_sound = np.bincount(groups, sound, count) > 0
        taken, doubts = np.where(has_sound[groups], sound, seen), np.zeros(count)
        np.maximum.at(doubts, groups, table["doubt"])
        columns: dict[str, list[Any]] = {
            "doubt": [DOUBTS[int(each)] for each in doubts * ~has_sound]
        }
        for name in _MEANS:
            known = taken & ~np.isnan(table[name])
            sums = (
                np.bincount(groups[known], weights, count).astype(float)
                for weights in (table[name][known], None)
            )
            columns[name] = _numbers(ratio(*sums), 2)
        return _zipped(columns)

    def _listed_days(self, hourly: Floats, firsts: Ints) -> list[Day]:
        day_of, hourly = self._day_of[firsts], np.nan_to_num(hourly)
        order = np.lexsort((-hourly, day_of))
        busiest = order[day_of[order].searchsorted(np.arange(len(self._day_numbers)))]
        starts = [
            self._time(self._open.periods.hours[firsts[at]]) if hourly[at] else None
            for at in busiest
        ]
        return [
            cast(Day, {"day": str(numbered_day(day)), **row, "busiest_hour": start})
            for day, row, start in zip(self._day_numbers, _rows(self._by_day), starts, strict=True)
        ]

    def _grid(self, by_hour: Table, firsts: Ints) -> list[Cell]:
        """The hours after midnight come last, if they belong to the day before."""
        days, local_s = self._open.periods.days[firsts], self._open.periods.local_s[firsts]
        hours = (local_s - days * DAY_S) // HOUR_S
        places, groups = np.unique(hours * 7 + weekdays_of(days), return_inverse=True)
        return [
            cast(Cell, {"weekday": WEEKDAYS[place % 7], "hour": f"{place // 7:02}:00", **row})
            for place, row in zip(
                places.tolist(), self._typical(by_hour, groups, len(places)), strict=True
            )
        ]

    def _gaps(self) -> list[Gap]:
        """Give the longest, in the order of time."""
        found = sorted(self._outages(), key=lambda gap: -gap[1]["length_s"])[:MAX_GAPS]
        return [gap for _, gap in sorted(found, key=lambda gap: gap[0])]

    def _outages(self) -> Iterator[tuple[int, Gap]]:
        periods = self._open.periods
        by_series: dict[Any, Floats] = {}
        for series, *lengths_s in self._open.outages:
            by_series[series] = by_series.get(series, 0) + np.array(lengths_s)
        for series, both_s in by_series.items():
            shape = {"line": None, "zone": None} | ({series.kind: series.id} if series.kind else {})
            name = self._subject.names.get(series) or ": ".join(
                filter(None, (series.camera, series.id))
            )
            for kind, lengths_s in zip(("gap", "low"), both_s, strict=True):
                for first, end in np.flatnonzero(
                    np.diff(lengths_s > 0, prepend=0, append=0)
                ).reshape(-1, 2):
                    span = {
                        "from": self._time(periods.starts_s[first]),
                        "to": self._time(periods.ends_s[end - 1]),
                    }
                    about = {"kind": kind, "camera": series.camera, **shape, "name": name}
                    yield (
                        first,
                        cast(Gap, about | span | {"length_s": round(lengths_s[first:end].sum())}),
                    )

    def _time(self, time_s: float) -> str:
        return datetime.fromtimestamp(int(time_s), self._subject.zone).isoformat()


def _highest(values: Floats) -> Ints:
    """Give the place of the first highest, or none if nobody was counted."""
    return np.array([np.nanargmax(values)] if (values > 0).any() else [], int)


def _rows(table: Table) -> list[dict[str, Any]]:
    columns = {name: _numbers(table[name], _DECIMALS.get(name, 0)) for name in _SUMS}
    return _zipped(columns | {"doubt": [DOUBTS[int(each)] for each in table["doubt"]]})


def _zipped(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _numbers(values: Floats, decimals: int) -> list[Any]:
    kind = float if decimals else int
    return [kind(each) if each == each else None for each in values.round(decimals).tolist()]
