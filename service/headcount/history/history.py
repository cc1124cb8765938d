"""History over a store's rows: which periods are kept, and how they add up."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import islice
from typing import TypeVar

import numpy as np

from headcount.history.crossings import LAST_ID, Crossing
from headcount.history.periods import HOUR_S, MINUTE_S, QUARTER_S, Step, stored_step_s
from headcount.history.rollup import Heat, Rollup, Series, no_heat
from headcount.history.rollups import Rollups, by_start
from headcount.history.rows import Deletion, HistoryRows, Period, Rows, Span, Write
from headcount.history.sales import copy_sales
from headcount.results import CameraTotals

_log = logging.getLogger(__name__)

_EVER_S = 1 << 40
_ROWS_AT_ONCE = 5000
# The note of how far the stored hours begin after those of UTC. Without it, none are kept.
_SHIFT, _NO_HOURS = "hours_shift_s", -1
# With more of the hours cut by edges, it is quicker to read all as quarters.
_MOST_CUT_SHARE = 0.2
_T = TypeVar("_T")


@dataclass
class HistoryBatch:
    """What history gains: rollups by series and minute, and the rest as in a `Write`."""

    minutes: dict[tuple[Series, int], Rollup] = field(default_factory=lambda: defaultdict(Rollup))
    heat: dict[tuple[str, int], Heat] = field(default_factory=lambda: defaultdict(no_heat))
    crossings: dict[str, list[Crossing]] = field(default_factory=lambda: defaultdict(list))
    totals: dict[str, CameraTotals] = field(default_factory=dict)

    def __len__(self) -> int:
        crossings = sum(map(len, self.crossings.values()))
        return len(self.minutes) + len(self.heat) + len(self.totals) + crossings

    def note(self, time_s: float, rollups: Mapping[Series, Rollup]) -> None:
        for series, rollup in rollups.items():
            self.minutes[series, int(time_s // MINUTE_S) * MINUTE_S].add(rollup)

    def note_heat(self, time_s: float, camera: str, cells: Heat) -> None:
        self.heat[camera, int(time_s // HOUR_S) * HOUR_S] += cells

    def add(self, later: "HistoryBatch") -> None:
        for minute, rollup in later.minutes.items():
            self.minutes[minute].add(rollup)
        for hour, cells in later.heat.items():
            self.heat[hour] += cells
        for camera, crossings in later.crossings.items():
            self.crossings[camera] += crossings
        self.totals |= later.totals


class History:
    """Rollups by the minute and by the quarter of an hour, heat maps by the hour, and crossings.

    Only one of these may add to a series at a time.
    """

    def __init__(self, rows: HistoryRows, *, with_hours: bool = False) -> None:
        """Hours repeat what quarters hold. They make a long query of SQLite 4 times as fast."""
        self.rows = rows
        shift_s = rows.notes().get(_SHIFT) if with_hours else None
        self._shift_s = (
            int(shift_s) if shift_s is not None and shift_s in range(HOUR_S) else _NO_HOURS
        )

    def add(self, batch: HistoryBatch) -> None:
        self.rows.put(self.summed(batch, Write()))

    def summed(self, batch: HistoryBatch, known: Write) -> Write:
        """Give the rows with a batch added to them. Those that are `known` are not read."""
        shifts_s = {MINUTE_S: 0, QUARTER_S: 0}
        if self._shift_s != _NO_HOURS:
            shifts_s[HOUR_S] = self._shift_s
        sums: dict[Period, Rollup] = defaultdict(Rollup)
        for (series, start), rollup in batch.minutes.items():
            for step_s, shift_s in shifts_s.items():
                # Flows are read by the quarter, and a camera may have thousands of them.
                if step_s != MINUTE_S or series.kind != "flow":
                    sums[Period(series, step_s, start - (start - shift_s) % step_s)].add(rollup)
        for period in sums.keys() & known.rollups.keys():
            sums[period].add(known.rollups[period])
        unknown = list(sums.keys() - known.rollups.keys())
        for period, rows in zip(unknown, self.rows.get([p.span for p in unknown]), strict=True):
            sums[period].add(by_start(rows).get(period.start_s, Rollup()))
        heat = {}
        for (camera, hour), cells in batch.heat.items():
            before = known.heat.get((camera, hour))
            heat[camera, hour] = cells + (
                self.heat(camera, hour, hour + 1) if before is None else before
            )
        return Write(dict(sums), heat, batch.crossings, batch.totals)

    def knows(self, series: Series) -> bool:
        return self.rows.knows(series)

    def rollups(self, series: Series, step: Step, edges: Sequence[int]) -> Rollups:
        """Give one for each period between the edges."""
        first_s, last_s, bounds = edges[0], edges[-1], np.asarray(edges)
        past_s = (bounds - self._shift_s) % HOUR_S
        cut = np.unique((bounds - past_s)[past_s > 0])
        has_hours = step != "minute" and self._shift_s != _NO_HOURS
        if not has_hours or len(cut) > _MOST_CUT_SHARE * (last_s - first_s) / HOUR_S:
            (rows,) = self.rows.get([Span(series, stored_step_s(step), first_s, last_s)])
            return Rollups.summed(rows, edges)
        # Only the hours that an edge cuts are read by the quarter.
        (hours,) = self.rows.get([Span(series, HOUR_S, first_s, last_s)])
        if not len(cut):
            return Rollups.summed(hours, edges)
        starts = tuple(np.add.outer(cut, np.arange(0, HOUR_S, QUARTER_S)).ravel().tolist())
        (quarters,) = self.rows.get([Span(series, QUARTER_S, first_s, last_s, starts)])
        numbers = hours.numbers[
            ~np.isin(hours.numbers[:, 0].astype(int) // MINUTE_S, cut // MINUTE_S)
        ]
        stays = hours.stays[~np.isin(hours.stays["at"], cut // MINUTE_S)]
        both = np.concatenate([numbers, quarters.numbers]), np.concatenate([stays, quarters.stays])
        return Rollups.summed(Rows(*both), edges)

    def crossings(self, camera: str, ids: range, line: str | None = None) -> Iterator[Crossing]:
        return self.rows.crossings(camera, ids, line)

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        """Give the seconds that people stood in each cell, in the hours that overlap the span."""
        hours = range(int(first_s // HOUR_S) * HOUR_S, math.ceil(last_s), HOUR_S)
        return sum(self.rows.heat_maps(camera, hours).values(), no_heat())

    def align_hours(self, zone: tzinfo) -> None:
        """Let the stored hours be those of a zone, which may begin at half past in UTC.

        Call it before anything is added. Queries in another zone are right too, only slower.
        """
        shift_s = int(datetime(datetime.now(zone).year, 1, 1, tzinfo=zone).timestamp()) % HOUR_S
        if shift_s == self._shift_s:
            return
        _log.info("history is being summed into the hours of %s", zone)
        # If this is cut short, no hours are used until it has run again.
        self._note_shift(_NO_HOURS)
        list(self.rows.delete([Deletion(HOUR_S, -math.inf, math.inf)]))
        for series in self.rows.series():
            (rows,) = self.rows.get([Span(series, QUARTER_S, 0, _EVER_S)])
            quarters = rows.numbers[:, 0].astype(int)
            if hours := np.unique(quarters - (quarters - shift_s) % HOUR_S).tolist():
                rollups = Rollups.summed(rows, [*hours, hours[-1] + HOUR_S])
                periods = (Period(series, HOUR_S, hour) for hour in hours)
                self.rows.put(Write(dict(zip(periods, rollups, strict=True))))
        self._note_shift(shift_s)

    def copy_to(self, other: HistoryRows) -> None:
        """Copy all but the hours. A run that was cut off can be repeated."""
        copy_sales(self.rows.sales, other.sales)
        all_series = self.rows.series()
        for series in all_series:
            for step_s in (MINUTE_S, QUARTER_S):
                (rows,) = self.rows.get([Span(series, step_s, 0, _EVER_S)])
                for some in _batched(by_start(rows).items()):
                    other.put(Write({Period(series, step_s, s): rollup for s, rollup in some}))
        for camera in {series.camera for series in all_series}:
            for hour, cells in self.rows.heat_maps(camera, range(0, _EVER_S, HOUR_S)).items():
                other.put(Write(heat={(camera, hour): cells}))
            for crossings in _batched(self.crossings(camera, range(LAST_ID))):
                other.put(Write(crossings={camera: crossings}))

    def _note_shift(self, shift_s: int) -> None:
        self.rows.note({_SHIFT: shift_s})
        self._shift_s = shift_s


def _batched(items: Iterable[_T]) -> Iterator[list[_T]]:
    rest = iter(items)
    while some := list(islice(rest, _ROWS_AT_ONCE)):
        yield some
