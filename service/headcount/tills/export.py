"""Turns a till's export into sales. It takes a row at a time, and keeps only numbers of it."""

import io
import math
import re
from array import array
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.analytics.opening import Ints, numbered_day
from headcount.history.periods import DAY_S, HOUR_S, LONGEST_DAYS, QUARTER_S
from headcount.history.sales import SALE, SalesByDay
from headcount.tills import cells
from headcount.tills.columns import Header, Layout, Role, find_header
from headcount_models.data import table

MAX_ROWS = 2_000_000
_LONGEST_LINE, _HEAD_LINES = 1 << 16, 100
_TOTAL = re.compile(r"(?i)(grand |sub ?)?totals?\b|sum\b|summe|gesamt")
_UNKNOWN = math.nan, math.nan
# What is kept of a row. Its date, transactions and amount each have two readings.
_ROW, _RECEIPT, _DAY, _SECONDS, _OFFSET, _COUNT, _AMOUNT = 0, 1, slice(2, 4), 4, 5, 6, 8
_WIDTH = 10


class Export(NamedTuple):
    """What a file holds. Its sales have no `till` yet.

    Attributes:
        columns: The name in the header of each that was used.
        refunds: How many receipts have an amount below 0. They are no transactions.
    """

    days: SalesByDay
    header: list[str]
    columns: dict[Role, str]
    rows: int
    refunds: int


def read_export(file: IO[bytes], zone: ZoneInfo, layout: Layout) -> Export:
    """Times without an offset are in `zone`. Raise `ValueError`, which names the row."""
    # Only figures and the header's words are read, so other letters may be in any encoding.
    lines = _lines(text := io.TextIOWrapper(file, "utf-8-sig", "replace"))
    try:
        head = list(islice(lines, _HEAD_LINES))
        header = find_header("".join(head), layout)
        rows = _rows(table.rows(chain(head, lines), header.separator, strict=True), header)
    finally:
        text.detach()
    numbers = rows[:, _ROW]
    dates = rows[:, _DAY][:, _settled(numbers, [rows[:, _DAY]], layout.date_order, _ORDERS)]
    both = [rows[:, at : at + 2] for at in (_COUNT, _AMOUNT)]
    mark = _settled(numbers, both, layout.decimal, _MARKS)
    length_s, count = _length_s(rows, dates, header, layout), len(rows)
    written = dates, rows[:, _SECONDS], rows[:, _OFFSET], rows[:, _RECEIPT]
    *when, receipts, counts, amounts = map(np.copy, (*written, *(each[:, mark] for each in both)))
    # Most of the memory is these rows'.
    del rows, numbers, dates, both, written
    starts_s, days = _placed(when[0], when[1], when[2], zone)
    refunds = 0
    if "transactions" not in header.columns:
        counts, refunds = _receipts(starts_s, receipts, amounts)
    used = {role: header.cells[at] for role, at in header.columns.items()}
    sales = _by_day(starts_s, days, counts, amounts, length_s)
    return Export(sales, header.cells, used, count, refunds)


def _lines(text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise ValueError(f"row {number} is over {_LONGEST_LINE:,} characters; save it as CSV")
        if number > MAX_ROWS + _HEAD_LINES:
            raise ValueError(f"it has over {MAX_ROWS:,} rows; send it in parts")
        yield line


def _rows(rows: Iterator[tuple[int, list[str]]], header: Header) -> Floats:
    kept, footer = array("d"), None
    for line, row in rows:
        if line <= header.line:
            continue
        try:
            figures = _figures(row, header)
        except ValueError as error:
            if row[0].startswith("# ") or row == header.cells or _is_total(row, header):
                continue
            # A note may follow the last row.
            footer = footer or ValueError(f"row {line}: {error}")
            if any(row[1:]) or row[0][0].isdigit() or len(header.cells) == 1:
                raise footer from None
            continue
        if footer:
            raise footer
        if figures:
            kept.append(line)
            kept.extend(figures)
    if not kept:
        raise footer or ValueError(f"there are no sales below the header in row {header.line}")
    return np.frombuffer(kept).reshape(-1, _WIDTH)


def _figures(row: list[str], header: Header) -> tuple[float, ...] | None:
    """A period whose transactions are left empty says nothing."""
    if len(row) != len(header.cells):
        table.check_width(row, header.cells)
        row = row + [""] * (len(header.cells) - len(row))
    cell = {role: row[at] for role, at in header.columns.items()}
    date, time = cell.get("date"), cell.get("time")
    day, seconds, offset_s = cells.moment((time if date is None else date) or "")
    days = cells.day(day)
    if date and time:
        seconds, offset_s = cells.time_of_day(time)
    if (count := cell.get("transactions")) == "":
        return None
    receipt = hash((name, cell.get("till"))) >> 12 if (name := cell.get("receipt")) else math.nan
    amounts = cells.number(amount) if (amount := cell.get("amount")) else _UNKNOWN
    return receipt, *days, seconds, offset_s, *(cells.count(count) if count else _UNKNOWN), *amounts


def _is_total(row: list[str], header: Header) -> bool:
    when = [
        row[at] for role, at in header.columns.items() if role in ("date", "time") and at < len(row)
    ]
    return any(map(_TOTAL.match, when if any(when) else row))


_ORDERS = "the date", "date_order", {"dmy": "the day first", "mdy": "the month first"}
_MARKS = "a number", "decimal", {"point": "a decimal point", "comma": "a decimal comma"}


def _settled(
    lines: Floats, columns: list[Floats], given: str | None, choice: tuple[str, str, dict[str, str]]
) -> int:
    """Tell which of two readings holds. A cell that has only one settles it for the file."""
    (what, option, ways), shown = choice, []
    for one, other in ((0, 1), (1, 0)):
        only = np.any([~np.isnan(each[:, one]) & np.isnan(each[:, other]) for each in columns], 0)
        shown.append(int(lines[only.argmax()]) if only.any() else 0)
    first, second = ways.values()
    if given:
        if line := shown[1 - (way := [*ways].index(given))]:
            raise ValueError(f"row {line}: {what} cannot be read with {ways[given]}")
        return way
    if all(shown):
        raise ValueError(f"row {shown[0]} has {first}, but row {shown[1]} has {second}")
    differs = np.any([np.abs(each[:, 0] - each[:, 1]) > 0 for each in columns], 0)
    if not any(shown) and differs.any():
        raise ValueError(
            f"row {lines[differs.argmax()]:.0f}: {what} may have {first} or {second}; "
            f"choose {' or '.join(ways)} as `{option}`"
        )
    return int(shown[1] > 0)


def _length_s(rows: Floats, days: Floats, header: Header, layout: Layout) -> int:
    """Give the length of a period, or 0 for receipts."""
    seconds = rows[:, _SECONDS]
    # A spreadsheet shows midnight as a bare date, or a bare date as midnight.
    is_daily = not np.nan_to_num(seconds).any()
    if (
        not is_daily
        and (untimed := np.isnan(seconds)).any()
        and (seconds == 0).any() | ({"date", "time"} <= {*header.columns})
    ):
        raise ValueError(
            f"row {rows[untimed.argmax(), _ROW]:.0f}: has no time of day, as others do"
        )
    length_s = (
        DAY_S
        if is_daily
        else int(np.gcd.reduce(np.nan_to_num(seconds).astype(int), initial=HOUR_S))
    )
    if "transactions" in header.columns:
        apart = np.diff(np.unique(days))
        if is_daily and len(apart) > 1 and apart.min() >= 7:
            raise ValueError("its rows are weeks or months apart; export days, hours or receipts")
        return length_s
    unused = len([*filter(None, header.cells)]) > len(header.columns)
    if (
        unused
        and length_s >= QUARTER_S
        and not ("receipt" in header.columns or layout.transactions_column)
    ):
        starts = np.unique(days * DAY_S + np.nan_to_num(seconds))
        if len(starts) == len(rows) > 2 and np.median(np.diff(starts)) == length_s:
            raise ValueError(
                "its rows look like periods, but no column is named transactions; name one as "
                "`transactions_column`, or give - there if each row is a receipt"
            )
    return DAY_S if is_daily else 0


def _placed(days: Floats, seconds: Floats, offsets_s: Floats, zone: ZoneInfo) -> tuple[Ints, Ints]:
    """Give each row's time since the epoch, and its day in the zone."""
    if np.ptp(days) > LONGEST_DAYS:
        span = " to ".join(str(numbered_day(each)) for each in (days.min(), days.max()))
        raise ValueError(f"it goes from {span}, and may span {LONGEST_DAYS:,} days")
    is_local = np.isnan(offsets_s)
    written_s = (days * DAY_S + np.nan_to_num(seconds) - np.nan_to_num(offsets_s)).astype(int)
    ahead_s = np.zeros(len(days), int)
    for some, local in ((is_local, True), (~is_local, False)):
        quarters = np.unique(its := written_s[some] // QUARTER_S)
        moments = (datetime.fromtimestamp(each * QUARTER_S, UTC) for each in quarters.tolist())
        offsets = [
            (m.replace(tzinfo=zone) if local else m.astimezone(zone)).utcoffset() for m in moments
        ]
        ahead_s[some] = np.array(offsets, "m8[s]").astype(int)[quarters.searchsorted(its)]
    return written_s - ahead_s * is_local, (written_s + ahead_s * ~is_local) // DAY_S


def _receipts(starts_s: Ints, receipts: Floats, amounts: Floats) -> tuple[Floats, int]:
    """Give each row's transactions, and the refunds. A receipt may have a row for each item."""
    order = np.lexsort((receipts, starts_s))
    firsts = np.flatnonzero(
        (np.diff(starts_s[order], prepend=0) != 0) | (np.diff(receipts[order], prepend=0) != 0)
    )
    is_refund, counts = np.add.reduceat(amounts[order], firsts) < 0, np.zeros(len(order))
    counts[order[firsts]] = ~is_refund
    return counts, int(is_refund.sum())


def _by_day(
    starts_s: Ints, days: Ints, counts: Floats, amounts: Floats, length_s: int
) -> SalesByDay:
    """Rows of the same second become one."""
    order = np.lexsort((starts_s, days))
    firsts = np.flatnonzero(np.diff(starts_s[order], prepend=0))
    sales = np.zeros(len(firsts), SALE)
    sales["start_s"], sales["length_s"] = starts_s[order[firsts]], length_s
    sales["transactions"] = np.add.reduceat(counts[order], firsts)
    if not np.isnan(amounts).all():
        amounts[np.isnan(amounts) & (counts == 0)] = 0
    sales["amount"] = np.add.reduceat(amounts[order], firsts).round(4)
    numbers, begins = np.unique(days[order[firsts]], return_index=True)
    return dict(zip(map(numbered_day, numbers), np.split(sales, begins[1:]), strict=True))
