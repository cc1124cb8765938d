"""When an area is open, now and by the hours that it has had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.settings.opening_hours import weekly_spans
from headcount.settings.times import DAY_MINUTES

Ints = NDArray[np.int64]
# Days are numbered from this one, which was a Thursday.
_EPOCH = date(1970, 1, 1)
CLOSED = -1


@dataclass(frozen=True)
class Opening:
    """The opening hours and closed days that an area has had from some time on."""

    hours: Mapping[str, str] | None = None
    closed_on: tuple[str, ...] = ()
    from_s: float = 0.0

    @classmethod
    def of(cls, area: AreaSettings, from_s: float = 0.0) -> Self:
        return cls(area.opening_hours, tuple(area.closed_on), from_s)

    def is_open(self, moment: datetime) -> bool:
        week, minute = _week(self.hours, 1), moment.hour * 60 + moment.minute
        days = ((moment.date() - timedelta(back), minute + back * DAY_MINUTES) for back in (0, 1))
        return any(week[d.weekday(), at] and d.isoformat() not in self.closed_on for d, at in days)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def numbered_day(number: int) -> date:
    return _EPOCH + timedelta(int(number))


def weekdays_of(days: Ints) -> Ints:
    return (days + _EPOCH.weekday()) % 7


def followed(openings: Sequence[Opening], area: AreaSettings, now_s: float) -> tuple[Opening, ...]:
    """Give an area's openings with a new one, if its settings have changed.

    The first hours that it is given also hold for its past, of which nothing else is known.
    """
    last, new = openings[-1] if openings else Opening(), Opening.of(area, now_s)
    if replace(last, from_s=now_s) == new:
        return tuple(openings)
    if not openings:
        return (new,)
    # Of the closed days, those stay that came while they were listed. No zone is a day from UTC.
    since, until = (
        str(numbered_day(int(s // 86_400))) for s in (last.from_s - 86_400, now_s + 86_400)
    )
    came = tuple(day for day in last.closed_on if since <= day <= until)
    earlier = [*openings[:-1], replace(last, closed_on=came)]
    if not any(each.hours for each in earlier):
        earlier = [replace(each, hours=new.hours) for each in earlier]
    return *earlier, new


def open_days(openings: Sequence[Opening], starts_s: Ints, local_s: Ints, step_s: int) -> Ints:
    """Give the number of the day to whose hours each period belongs, or `CLOSED`.

    A period is open if any of it is. Hours past midnight belong to the day on which they began.
    `local_s` is what the clock shows at each start, in seconds from the epoch's midnight.
    """
    dates, steps = local_s // 86_400, local_s % 86_400 // step_s
    # A clock that was set back leaves changes out of order.
    changes_s = np.minimum.accumulate([each.from_s for each in openings[:0:-1]])[::-1]
    ruling, days = changes_s.searchsorted(starts_s, "right"), np.full(len(starts_s), CLOSED)
    for index in range(ruling[0], ruling[-1] + 1):
        week = _week(openings[index].hours, step_s // 60)
        closed = np.array(openings[index].closed_on + openings[-1].closed_on, "M8[D]").astype(int)
        for back in (1, 0):
            day = dates - back
            is_open = week[weekdays_of(day), steps + back * (86_400 // step_s)] & (ruling == index)
            days = np.where(is_open & ~np.isin(day, closed), day, days)
    return days


def _week(hours: Mapping[str, str] | None, step_minutes: int) -> NDArray[np.bool_]:
    """Give a row for each weekday, which covers that day and the next in steps."""
    return _cached_week(tuple((hours or {}).items()), step_minutes)


@lru_cache(2 * MAX_AREAS)
def _cached_week(hours: tuple[tuple[str, str], ...], step_minutes: int) -> NDArray[np.bool_]:
    week = np.zeros((7, 2 * DAY_MINUTES), bool)
    for weekday, first, last in weekly_spans(dict(hours)):
        week[weekday, first:last] = True
    return np.asarray(week.reshape(7, -1, step_minutes).any(2))
