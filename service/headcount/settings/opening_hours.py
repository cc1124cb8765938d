"""An area's opening hours and closed days, as users type them."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from headcount.settings.times import DAY_MINUTES, minutes_of, read_hours, weekday_numbers

_CLOSED = "closed"


class WeeklySpan(NamedTuple):
    """Minutes from the midnight that begins a weekday, of which Monday is 0."""

    weekday: int
    first: int
    last: int


def _hours_of_a_day(text: str) -> str:
    if text.strip().lower() == _CLOSED:
        return _CLOSED
    try:
        return ", ".join(map(read_hours, re.split("[,;]", text)))
    except ValueError:
        raise ValueError(
            "must be like 09:00-18:00 or 09:00-12:30, 14:00-18:00 on the 24-hour clock, "
            "or 00:00-24:00 for the whole day, or closed"
        ) from None


def _each_day_once(hours: dict[str, str]) -> dict[str, str]:
    days = [day for names in hours for day in weekday_numbers(names.split(","))]
    if len(days) > len(set(days)):
        raise ValueError("a day is named twice; for a break, write 09:00-12:30, 14:00-18:00")
    return hours


def _day(given: object) -> str:
    """YAML reads a date without quotes as a date."""
    try:
        return date.fromisoformat(str(given).strip()).isoformat()
    except ValueError:
        raise ValueError("must be a date, such as 2026-12-25") from None


_Short = Annotated[str, Field(max_length=100)]
OpeningHours = Annotated[
    dict[_Short, Annotated[_Short, AfterValidator(_hours_of_a_day)]],
    Field(min_length=1, max_length=7),
    AfterValidator(_each_day_once),
]
ClosedDays = Annotated[
    list[Annotated[str, BeforeValidator(_day)]],
    Field(max_length=1000),
    AfterValidator(lambda days: sorted(set(days))),
]


def weekly_spans(hours: Mapping[str, str] | None) -> Iterator[WeeklySpan]:
    """Without hours, every day is open from midnight to midnight."""
    for names, text in (hours or {"mon-sun": "00:00-00:00"}).items():
        for each in () if text == _CLOSED else text.split(", "):
            first, last = minutes_of(each)
            for weekday in weekday_numbers(names.split(",")):
                yield WeeklySpan(weekday, first, last + DAY_MINUTES * (last <= first))
