"""Times of day, spans of them and weekdays, as users type them."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_MINUTES = 24 * 60
_ALL_DAY = "00:00-00:00"
_DASH = r"\s*(?:-|\N{EN DASH}|\bto\b)\s*"


def _time_of_day(text: str) -> str:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])(:00)?", text.strip())
    if not found:
        raise ValueError("must be hours and minutes on the 24-hour clock, such as 04:00")
    return f"{found[1]:0>2}:{found[2]}"


def read_hours(text: str) -> str:
    try:
        first, last = map(_time_of_day, re.split(_DASH, re.sub(r"\b24[:.]00", "00:00", text)))
    except ValueError:
        raise ValueError("must be two times on the 24-hour clock, such as 22:00-06:00") from None
    if first == last != "00:00":
        raise ValueError("must not end when it begins; leave it out for the whole day")
    return f"{first}-{last}"


def _weekday(name: object) -> int:
    word = str(name).strip().lower()
    for number, full in enumerate(_FULL_NAMES):
        if len(word) >= len(WEEKDAYS[number]) and full.startswith(word):
            return number
    raise ValueError("must name days, such as sat and sun, or ranges of them, such as mon-fri")


def _weekdays(given: object) -> object:
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple):
        return given
    return [WEEKDAYS[day] for day in sorted(weekday_numbers(names))]


def weekday_numbers(names: Iterable[object]) -> set[int]:
    """Read days and ranges of them. Monday is 0."""
    days = set()
    for name in names:
        ends = [_weekday(each) for each in re.split(_DASH, str(name), maxsplit=1)]
        days |= {(ends[0] + later) % 7 for later in range((ends[-1] - ends[0]) % 7 + 1)}
    return days


TimeOfDay = Annotated[str, AfterValidator(_time_of_day)]
Hours = Annotated[str, Field(max_length=40), AfterValidator(read_hours)]
Weekdays = Annotated[list[Weekday], Field(min_length=1), BeforeValidator(_weekdays)]


def minutes_of(hours: Hours) -> list[int]:
    """Give the minutes of the day at which they begin and end."""
    return [int(each[:2]) * 60 + int(each[3:]) for each in hours.split("-")]


def length_s(hours: Hours | None) -> float:
    """How long the hours last. Whole days follow each other without an end."""
    first, last = minutes_of(hours or _ALL_DAY)
    return 60 * ((last - first) % DAY_MINUTES) or math.inf


def is_within(moment: datetime, hours: Hours | None, weekdays: Weekdays | None) -> bool:
    """Where the hours go past midnight, the night belongs to the day on which it began."""
    (first, last), now = (hours or _ALL_DAY).split("-"), f"{moment:%H:%M}"
    if last <= first and now < last:
        moment -= timedelta(days=1)
    elif now < first or first < last <= now:
        return False
    return WEEKDAYS[moment.weekday()] in (weekdays or WEEKDAYS)
