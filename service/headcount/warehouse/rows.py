"""A site's history and sales as the warehouse's rows, a day at a time."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.analytics.opening import CLOSED, Ints, day_number, numbered_day, open_days
from headcount.history.areas import of_area
from headcount.history.figures import PeriodFigures, of_series
from headcount.history.history import History
from headcount.history.open_periods import midnight_s, offsets_s
from headcount.history.periods import DAY_S, LONGEST_DAYS, QUARTER_S
from headcount.history.rollup import Series
from headcount.history.rows import Span
from headcount.history.sales import by_quarter
from headcount.runtime.areas import Area

Row = dict[str, Any]

# By column, the figure that it holds.
_MEASURED = {"observed_s": "observed_s", "coverage": "coverage", "mean": "mean"}
_COUNTED = {"peak": "peak", "people_in": "came", "people_out": "went", "staff": "staff"}


class Day(NamedTuple):
    """Making `rows` is slow, so it waits until the `checksum` is found to differ."""

    day: date
    checksum: int
    rows: Callable[[], list[Row]]


def key_of(series: Series) -> Row:
    return {"camera": series.camera, "kind": series.kind or "camera", "shape": series.id}


def of_camera(
    series: Series, history: History, since_s: float | None, now_s: float
) -> Iterator[Day]:
    """Give the days from that of `since_s` on, or all. They hold the quarters with results."""
    if edges := _edges([series], history, since_s, now_s):
        figures = of_series(series, history.rollups(series, "quarter", edges))
        table = _table(edges, figures)[figures.observed_s > 0]
        yield from _days(table, lambda *numbers: key_of(series) | _quarter(*numbers))


def of_an_area(
    area: Area, zone: ZoneInfo, history: History, since_s: float | None, now_s: float
) -> Iterator[Day]:
    """Once the area exists, a quarter without results has a row too, so that gaps show."""
    parts = {Series(d.camera, "line", d.line) for each in area.layouts for d in each.doors}
    for part in (part for each in area.layouts for part in each.zones):
        parts.add(Series(part.camera, "zone", part.zone) if part.zone else Series(part.camera))
    if not (edges := _edges([*parts], history, since_s, now_s)):
        return
    figures = of_area(area.settings.id, area.layouts, history, "quarter", edges)
    starts_s = np.array(edges[:-1])
    exists = np.logical_or.accumulate(figures.observed_s > 0)
    exists |= starts_s >= (area.layouts[0].from_s or np.inf)

    def row(local_s: float, opening_day: float, *numbers: float) -> Row:
        when = {
            "local_start": _time(local_s).replace(tzinfo=None),
            "opening_day": _day(opening_day),
        }
        return {"area": area.settings.id, **when, **_quarter(*numbers)}

    table = np.column_stack([*_opening(area, zone, starts_s), _table(edges, figures)])
    yield from _days(table[exists], row, start_column=2)


def of_sales(area: Area, zone: ZoneInfo, history: History) -> Iterator[Day]:
    """A day's rows also depend on the opening hours."""
    hours = zlib.crc32(repr((area.openings, zone.key)).encode())
    for day, checksum in history.rows.sales.checksums(area.settings.id).items():
        yield Day(day, checksum ^ hours, partial(_sales, area, zone, history, day))


def _sales(area: Area, zone: ZoneInfo, history: History, day: date) -> list[Row]:
    """As in a summary, sales belong to the first open quarter that they overlap."""
    if (sales := history.rows.sales.get(area.settings.id, [day]).get(day)) is None:
        return []
    quarters = np.arange(midnight_s(day, zone), midnight_s(day + timedelta(2), zone), QUARTER_S)
    days, rows = _opening(area, zone, quarters)[1], []
    for start_s, transactions, amount in zip(*by_quarter(sales), strict=True):
        its = sales["length_s"][sales["start_s"] // QUARTER_S == start_s // QUARTER_S]
        length_s = max(int(its.max()), QUARTER_S)
        overlapped = days[
            (quarters >= start_s) & (quarters < start_s + length_s) & (days != CLOSED)
        ]
        opening_day = day_number(day) if length_s == DAY_S else next(iter(overlapped), CLOSED)
        when = {"day": day, "start": _time(start_s), "opening_day": _day(opening_day)}
        sums = {"transactions": int(transactions), "amount": _known(round(float(amount), 4))}
        rows.append({"area": area.settings.id, **when, "length_s": length_s, **sums})
    return rows


def _edges(
    all_series: Sequence[Series], history: History, since_s: float | None, now_s: float
) -> list[int]:
    """Give those of the quarters that have ended, from a midnight in UTC. There may be none."""
    end_s = int(now_s // QUARTER_S) * QUARTER_S
    if since_s is None:
        spans = (Span(each, QUARTER_S, end_s - LONGEST_DAYS * DAY_S, end_s) for each in all_series)
        stored = (history.rows.get([span])[0].numbers[:, 0] for span in spans)
        since_s = min(starts_s.min(initial=end_s) for starts_s in stored)
    edges = list(range(int(since_s // DAY_S) * DAY_S, end_s + 1, QUARTER_S))
    return edges if len(edges) > 1 else []


def _opening(area: Area, zone: ZoneInfo, starts_s: Ints) -> tuple[Ints, Ints]:
    local_s = starts_s + offsets_s(starts_s, zone)
    return local_s, open_days(area.openings, starts_s, local_s, QUARTER_S)


def _table(edges: Sequence[int], figures: PeriodFigures) -> Floats:
    columns = (getattr(figures, name) for name in (_MEASURED | _COUNTED).values())
    return np.column_stack([edges[:-1], *columns]).round(4)


def _days(table: Floats, row: Callable[..., Row], start_column: int = 0) -> Iterator[Day]:
    def rows(part: Floats) -> list[Row]:
        return [row(*numbers) for numbers in part.tolist()]

    days, firsts = np.unique(table[:, start_column] // DAY_S, return_index=True)
    for day, part in zip(days, np.split(table, firsts)[1:], strict=True):
        yield Day(numbered_day(day), zlib.crc32(part.tobytes()), partial(rows, part))


def _quarter(start_s: float, *numbers: float) -> Row:
    row = dict(zip(_MEASURED | _COUNTED, map(_known, numbers), strict=True))
    counts = {name: round(count) for name in _COUNTED if (count := row[name]) is not None}
    return {"start": _time(start_s), **row, **counts}


def _known(number: float) -> float | None:
    return number if number == number else None


def _time(time_s: float) -> datetime:
    return datetime.fromtimestamp(int(time_s), UTC)


def _day(number: float) -> date | None:
    return None if number == CLOSED else numbered_day(int(number))
