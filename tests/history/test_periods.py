from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.history.periods import HOUR_S, QUARTER_S, edges, last_occurrence_s

ZONES = "UTC Europe/Berlin America/Santiago Asia/Kathmandu Australia/Lord_Howe America/Havana"


def at(text, zone):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("America/Santiago", "2025-09-07", 23),
        ("America/Havana", "2025-11-02", 25),
        ("Asia/Kathmandu", "2026-03-29", 24),
    ],
)
def test_a_day_with_a_clock_change_has_23_or_25_hours(zone, day, hours):
    noon_s = at(f"{day}T12:00", zone)
    start, end = edges(noon_s, noon_s + 1, "day", ZoneInfo(zone))
    assert end - start == hours * HOUR_S
    assert edges(start, end, "hour", ZoneInfo(zone)) == list(range(start, end + 1, HOUR_S))


@given(
    st.sampled_from(ZONES.split()),
    st.sampled_from(["minute", "hour", "day"]),
    st.floats(1.7e9, 1.8e9),
    st.floats(1, 3e5),
)
def test_periods_just_cover_the_span(zone, step, first_s, length_s):
    found = edges(first_s, first_s + length_s, step, ZoneInfo(zone))
    assert found[0] <= first_s < found[1]
    assert found[-2] < first_s + length_s <= found[-1]
    assert all(
        a < b and b % (60 if step == "minute" else QUARTER_S) == 0 for a, b in pairwise(found)
    )


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2026-06-02T02:29", "2026-06-01T02:30"),
        ("2026-06-02T02:30", "2026-06-02T02:30"),
        ("2026-03-29T04:00", "2026-03-29T03:30"),
        ("2026-10-25T04:00", "2026-10-25T02:30"),
    ],
    ids=["before", "on the dot", "skipped", "shown twice"],
)
def test_a_time_of_day_occurs_once_a_day(now, expected):
    zone = "Europe/Berlin"
    assert last_occurrence_s("02:30", at(now, zone), ZoneInfo(zone)) == at(expected, zone)
