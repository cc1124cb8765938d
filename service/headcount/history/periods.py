"""The periods of a time zone, from minutes to months, in seconds since the epoch."""

import math
from bisect import bisect_left, bisect_right
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

Step = Literal["minute", "quarter", "hour", "day", "week", "month"]

MINUTE_S, HOUR_S, DAY_S = 60, 3600, 86_400
# Every time zone is a whole number of these from UTC, so they add up to its hours and days.
QUARTER_S = 900
# No retention, and no query, reaches further back.
LONGEST_DAYS = 3700
USUAL_LENGTH_S: dict[Step, int] = {
    "minute": MINUTE_S,
    "quarter": QUARTER_S,
    "hour": HOUR_S,
    "day": DAY_S,
    "week": 7 * DAY_S,
    "month": 31 * DAY_S,
}


def edges(first_s: float, last_s: float, step: Step, zone: tzinfo) -> list[int]:
    """Give the start of each period that overlaps the span, and then the end of the last."""
    if step in ("day", "week", "month"):
        first, last = (datetime.fromtimestamp(s, zone).toordinal() for s in (first_s, last_s))
        reach = USUAL_LENGTH_S[step] // DAY_S
        days = map(date.fromordinal, range(first - reach, last + reach + 2))
        firsts = (day for day in days if _begins(step, day))
        # A day that a zone skipped has no length.
        starts = sorted({int(datetime.combine(day, time(), zone).timestamp()) for day in firsts})
    elif step == "hour":
        grid = _grid(first_s - 2 * HOUR_S, last_s + 2 * HOUR_S, QUARTER_S)
        starts = [s for s in grid if not datetime.fromtimestamp(s, zone).minute]
    else:
        starts = list(_grid(first_s, last_s, USUAL_LENGTH_S[step]))
    return starts[bisect_right(starts, first_s) - 1 : bisect_left(starts, last_s) + 1]


def _begins(step: Step, day: date) -> bool:
    """Weeks begin on Monday, as in ISO 8601."""
    return {"week": day.isoweekday(), "month": day.day}.get(step, 1) == 1


def _grid(first_s: float, last_s: float, step_s: int) -> range:
    return range(int(first_s // step_s) * step_s, math.ceil(last_s / step_s) * step_s + 1, step_s)


def last_occurrence_s(time_of_day: str, now_s: float, zone: ZoneInfo) -> float:
    """A time that the clock shows twice occurs the first time, and one that it skips, later."""
    today, clock = datetime.fromtimestamp(now_s, zone).date(), time.fromisoformat(time_of_day)
    moments = (datetime.combine(today - timedelta(back), clock, zone) for back in range(3))
    return next(each.timestamp() for each in moments if each.timestamp() <= now_s)


def stored_step_s(step: Step) -> int:
    """Give the length of the stored periods that add up to those of a step."""
    return MINUTE_S if step == "minute" else QUARTER_S
