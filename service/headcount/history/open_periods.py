"""The periods in which a place was open on some days: hours, cut where it opens and closes."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np

from headcount.analytics.opening import CLOSED, Ints, Opening, day_number, open_days
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S


class OpenPeriods(NamedTuple):
    """Each array has a value for each open period that has begun.

    Attributes:
        edges: Of all periods, the closed ones too. `at` tells which are the open ones.
        local_s: What the clock showed at the start, in seconds from the epoch's midnight.
        days: The number of the day to whose opening hours it belongs.
        hours: The start of its hour. The two hours of a night when the clocks go back differ.
    """

    edges: list[int]
    at: Ints
    starts_s: Ints
    ends_s: Ints
    local_s: Ints
    days: Ints
    hours: Ints

    @classmethod
    def of(
        cls,
        openings: Sequence[Sequence[Opening]],
        zone: ZoneInfo,
        first: date,
        last: date,
        now_s: float,
    ) -> Self:
        """It is open while any of the `openings` says so. The running quarter is a period."""
        # The last day's hours may go past midnight.
        starts_s = np.arange(
            midnight_s(first, zone), midnight_s(last + timedelta(2), zone), QUARTER_S
        )
        starts_s = starts_s[: max(starts_s.searchsorted(now_s), 1)]
        local_s = starts_s + offsets_s(starts_s, zone)
        days = np.max([open_days(each, starts_s, local_s, QUARTER_S) for each in openings], 0)
        days[(days < day_number(first)) | (days > day_number(last)) | (starts_s >= now_s)] = CLOSED
        begins_hour = local_s % HOUR_S == 0
        begins_hour[0] = True
        hours = starts_s[begins_hour][begins_hour.cumsum() - 1]
        begins = begins_hour & (days != CLOSED) | (starts_s + QUARTER_S > now_s)
        begins |= np.diff(days, prepend=CLOSED - 1) != 0
        edges = np.append(starts_s[begins], starts_s[-1] + QUARTER_S)
        at = np.flatnonzero(days[begins] != CLOSED)
        of_open = (each[begins][at] for each in (local_s, days, hours))
        return cls(edges.tolist(), at, edges[at], edges[at + 1], *of_open)


def midnight_s(day: date, zone: ZoneInfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp())


def offsets_s(times_s: Ints, zone: ZoneInfo) -> Ints:
    """Give the zone's offsets from UTC at quarters of an hour that follow each other."""

    def looked_up(some_s: Ints) -> list[int]:
        moments = (datetime.fromtimestamp(each, zone) for each in some_s.tolist())
        return [int((each.utcoffset() or timedelta()).total_seconds()) for each in moments]

    a_day = DAY_S // QUARTER_S
    daily = np.array(looked_up(np.append(times_s[::a_day], times_s[-1])))
    offsets = daily.repeat(a_day)[: len(times_s)]
    for day in np.flatnonzero(np.diff(daily)):
        changing = slice(day * a_day, (day + 1) * a_day)
        offsets[changing] = looked_up(times_s[changing])
    return offsets
