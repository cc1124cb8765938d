"""Dates, times and numbers as tills and spreadsheets write them.

A date or a number has two readings, and only the whole file can tell which holds. One that is
impossible is NaN.
"""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from headcount.analytics.opening import day_number
from headcount.history.periods import DAY_S
from headcount.settings.recording import YEARS

Readings = tuple[float, float]
# A date's text, the seconds of the day, and the offset from UTC. What is not given is NaN.
Moment = tuple[str, float, float]

_CACHED = 100_000
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt)?\s*(?:([-+])(\d\d?):?(\d\d)?)?(?:\s*(?:uhr|h))?$"
)
# The end of a period, as in 09:00-10:00. After a T or seconds, that would be an offset.
_UNTIL = re.compile(
    r"((?:^|\s)\d\d?:\d\d(?:\s*[ap]m)?)\s*(?:-|\N{EN DASH}|to)\s*\d\d?:\d\d(?:\s*[ap]m)?$"
)
_LOOSE_CLOCK = re.compile(r"(\d\d?)(?:[.h](\d\d)(?:\.(\d\d))?)?(\s*[ap]m)?|(\d\d?)(\d\d)(\d\d)?")
_COMPACT = re.compile(r"(\d{8})[t _]?(\d\d)(\d\d)(\d\d)?(z?)")
_STAMP = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
_SERIAL = re.compile(r"(\d{5})(?:[.,](\d+))?")
_SERIAL_OF_EPOCH = 25_569
_NOT_OF_A_DATE = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t)\b|\bat\b"
)
_CLEAR_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d")
_CURRENCY = r"(?:[^\d\s.,()+\-#%?]{1,3}\.?)?"
_NUMBER = re.compile(
    rf"([-+(]?){_CURRENCY}([-+(]?)([\d.,]+(?:e[-+]?\d\d?)?){_CURRENCY}([-)]?){_CURRENCY}"
)
_WITH_POINT = re.compile(r"(\d+|[1-9]\d{0,2}(,\d\d\d?)*,\d{3}|(?=\.\d))(\.\d*)?(e.*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_LARGEST = 1e12


def moment(text: str) -> Moment:
    """Split a date, which may have a time after it."""
    text = text.lower()
    if "-" in text[-10:] or "to" in text or not text.isascii():
        text = _UNTIL.sub(r"\1", text)
    colon = text.find(":")
    if colon > 0 and (found := _CLOCK.search(text, max(colon - 2, 0))):
        return text[: found.start()], *_clock(found[0])
    if found := _COMPACT.fullmatch(text):
        return found[1], *_clock(f"{found[2]}:{found[3]}:{found[4] or '00'}{found[5]}")
    if found := _STAMP.fullmatch(text):
        days, seconds = divmod(int(found[1]), DAY_S)
        return str(days + _SERIAL_OF_EPOCH), seconds, 0
    if (found := _SERIAL.fullmatch(text)) and found[2]:
        return found[1], min(round(float(f"0.{found[2]}") * DAY_S), DAY_S - 1), math.nan
    return text, math.nan, math.nan


@lru_cache(_CACHED)
def time_of_day(text: str) -> tuple[float, float]:
    """Read the cell of a column that has only times. Raise `ValueError`."""
    if found := _LOOSE_CLOCK.fullmatch(text.lower()):
        hours, minutes, seconds = found.group(1, 2, 3) if found[1] else found.group(5, 6, 7)
        text = f"{hours}:{minutes or '00'}:{seconds or '00'}{found[4] or ''}"
    _, seconds_of_day, offset_s = moment(text)
    if math.isnan(seconds_of_day):
        raise ValueError(f"the time {text[:40]!r} is not like 14:30")
    return seconds_of_day, offset_s


def _clock(text: str) -> tuple[float, float]:
    found = _CLOCK.match(text)
    assert found
    hours, minutes, seconds = int(found[1]), int(found[2]), int(found[3] or 0)
    if hours > (12 if found[4] else 23) or minutes > 59 or seconds > 59 or int(found[7] or 0) > 14:
        raise ValueError(f"there is no such time as {text!r}")
    if found[4]:
        hours = hours % 12 + 12 * (found[4] == "p")
    offset_s = 0 if found[5] else math.nan
    if found[6]:
        offset_s = int(f"{found[6]}1") * (3600 * int(found[7]) + 60 * int(found[8] or 0))
    return 3600 * hours + 60 * minutes + seconds, offset_s


@lru_cache(_CACHED)
def day(text: str) -> Readings:
    """Give its number if the day comes first, and if the month does. Raise `ValueError`."""
    if not text:
        raise ValueError("has no date")
    bare = _NOT_OF_A_DATE.sub(" ", text).strip(" ,")
    words = " ".join(
        re.findall(r"\d+|(?<![a-z])[a-z]{1,3}", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", bare))
    )
    if _SERIAL.fullmatch(bare):
        clear = _if_plausible(date.fromordinal(date(1899, 12, 30).toordinal() + int(bare)))
    else:
        clear = _parsed(words, *_CLEAR_FORMATS)
    if not math.isnan(clear):
        return clear, clear
    day_first = _parsed(words, "%d %m %Y", "%d %m %y")
    # Where dates are written with points, the day comes first.
    month_first = day_first if "." in bare else _parsed(words, "%m %d %Y", "%m %d %y")
    if math.isnan(day_first) and math.isnan(month_first):
        raise ValueError(f"{text.strip()[:40]!r} is not a date and time like 2026-01-31 14:30")
    return day_first, month_first


def _parsed(words: str, *formats: str) -> float:
    for each in formats:
        with suppress(ValueError):
            return _if_plausible(datetime.strptime(words, each).date())  # noqa: DTZ007
    return math.nan


def _if_plausible(found: date) -> float:
    return day_number(found) if found.year in YEARS else math.nan


@lru_cache(_CACHED)
def number(text: str) -> Readings:
    """Give its value with a decimal point, and with a decimal comma. Raise `ValueError`."""
    bare = re.sub(
        r"[\s'\N{RIGHT SINGLE QUOTATION MARK}]", "", unicodedata.normalize("NFKC", text).lower()
    )
    if found := _NUMBER.fullmatch(bare.replace("\N{MINUS SIGN}", "-")):
        sign = -1 if {*found.group(1, 2, 4)} & {"-", "("} else 1
        point, comma = (
            sign * float(each.replace(",", "")) if _WITH_POINT.fullmatch(each) else math.nan
            for each in (found[3], found[3].translate(_SWAP_MARKS))
        )
        if abs(point) < _LARGEST or abs(comma) < _LARGEST:
            return point, comma
    raise ValueError(f"{text[:40]!r} is not a number like 12.50")


@lru_cache(_CACHED)
def count(text: str) -> Readings:
    point, comma = (n if 0 <= n < 1e9 and n.is_integer() else math.nan for n in number(text))
    if math.isnan(point) and math.isnan(comma):
        raise ValueError(f"the transactions must be a whole number from 0, and are {text[:40]!r}")
    return point, comma
