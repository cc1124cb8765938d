"""Summaries and the ranking, on both stores."""

import csv
import io
import itertools
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from headcount.history.rollup import Rollup
from headcount.history.summary import Days
from headcount.settings.times import WEEKDAYS
from tests.rig.footfall import quarter
from tests.rig.shop import NOW, WEEK, A, B, shop_at

HOURS = {"mon-fri": "09:00-18:00", "sat": "10:00-16:00"}


@pytest.fixture
def shop(site):
    with shop_at(site, NOW) as shop:
        yield shop


def by_day(summary, name="in"):
    return {each["day"][5:]: each[name] for each in summary["days"]}


def test_a_week_is_summed_over_its_opening_hours(shop):
    shop.walk(
        A, "2026-10-05", "2026-10-20", lambda at: quarter(9 if (at.day, at.hour) == (14, 11) else 1)
    )
    shop.area(opening_hours=HOURS, closed_on=["2026-10-15"], name="=Shop")
    week = shop.summary(WEEK)
    assert by_day(week) == {"10-12": 36, "10-13": 36, "10-14": 68, "10-16": 36, "10-17": 24}
    assert (week["in"], week["out"], week["doubt"], week["gaps"]) == (200, 200, None, [])
    assert (week["first_day"], week["last_day"]) == ("2026-10-12", "2026-10-18")
    assert week["typical_day"]["in"] == 40
    assert week["busiest_hour"]["start"] == "2026-10-14T11:00:00+02:00"
    assert week["busiest_day"]["day"] == "2026-10-14"
    cells = {(each["weekday"], each["hour"]): each["in"] for each in week["grid"]}
    assert (len(cells), cells["wed", "11:00"], cells["sat", "15:00"]) == (42, 36, 4)
    assert week["transactions"] is week["conversion"] is week["mean"] is None
    assert by_day(shop.summary(WEEK, "cameras/a")) == by_day(week)
    assert by_day(shop.summary(WEEK | {"line": "door"}, "cameras/a")) == by_day(week)
    reply = shop.http.get("areas/shop/summary", params=WEEK | {"format": "csv"})
    rows = list(csv.DictReader(io.StringIO(reply.text)))
    assert [(each["name"], int(each["in"])) for each in rows] == [
        ("'=Shop", n) for n in by_day(week).values()
    ]
    assert "shop-2026-10-12-2026-10-18.csv" in reply.headers["content-disposition"]
    hourly = shop.http.get("areas/shop/summary", params=WEEK | {"format": "csv", "step": "hour"})
    assert len(hourly.text.splitlines()) == 1 + 42


def test_days_before_a_line_existed_are_left_out(shop):
    shop.walk(
        ("a", ""),
        "2026-10-05",
        "2026-10-20",
        lambda at: quarter(int(at >= shop.at("2026-10-15T12:00"))),
    )
    shop.walk(("a", "line:door"), "2026-10-15T12:00", "2026-10-20")
    shop.area()
    for subject in ("cameras/a", "areas/shop"):
        week = shop.summary(WEEK | {"compare": "previous"}, subject)
        assert by_day(week) == {"10-15": 48, "10-16": 96, "10-17": 96, "10-18": 96}
        assert by_day(week, "doubt")["10-15"] == "new"
        assert (week["typical_day"]["in"], week["gaps"], week["change"]["in"]) == (96, [], None)
    present = shop.summary(WEEK | {"figure": "mean"}, "cameras/a")
    assert (by_day(present, "mean")["10-12"], by_day(present)["10-12"]) == (2, None)


@pytest.mark.parametrize("offline", [None, Rollup(missed=4500)])
def test_a_door_that_was_out_is_named_with_the_time(shop, offline):
    shop.walk(A, "2026-10-05", "2026-10-20")
    shop.walk(
        B,
        "2026-10-05",
        "2026-10-20",
        lambda at: offline if at.day == 12 and at.hour < 14 else quarter(2),
    )
    shop.area([A, B], opening_hours=HOURS)
    week = shop.summary(WEEK)
    span = {"from": "2026-10-12T09:00:00+02:00", "to": "2026-10-12T14:00:00+02:00"}
    door = {"camera": "b", "line": "door", "zone": None, "name": "Back: Door"}
    assert week["gaps"] == [{"kind": "gap", "length_s": 5 * 3600, **door, **span}]
    assert (week["days"][0]["in"], week["days"][0]["gap_s"], week["doubt"]) == (68, 5 * 3600, "gap")
    assert week["typical_day"] == {
        "in": (4 * 108 + 72) / 5,
        "out": 100.8,
        "mean": None,
        "doubt": None,
    }


def test_low_coverage_is_marked(shop):
    shop.walk(
        A,
        "2026-10-12",
        "2026-10-19",
        lambda at: quarter(1, coverage=0.5 if (at.day, at.hour) == (13, 9) else 1),
    )
    shop.area()
    week = shop.summary(WEEK)
    assert [(each["kind"], each["length_s"]) for each in week["gaps"]] == [("low", 3600)]
    assert [day for day, doubt in by_day(week, "doubt").items() if doubt] == ["10-13"]


def test_a_new_door_leaves_the_past_as_it_was(shop):
    shop.walk(A, "2026-10-05", "2026-10-20T12:00")
    shop.walk(B, "2026-10-20T11:00", "2026-10-20T12:00")
    shop.area()
    before = shop.summary(WEEK)
    shop.change(doors=shop.doors([A, B]))
    assert shop.summary(WEEK) == before
    shop.area([A, B], id="both")
    assert shop.summary(WEEK, "areas/both")["days"] == before["days"]
    assert (before["in"], before["doubt"]) == (7 * 96, None)


def test_each_of_the_two_hours_counts_as_one_when_the_clocks_go_back(site):
    with shop_at(site, "2026-10-27T12:00+01:00") as shop:
        shop.walk(A, "2026-10-25", "2026-10-26", lambda at: quarter({2: 5, 15: 7}.get(at.hour, 1)))
        shop.area()
        day = shop.summary({"from": "2026-10-25", "to": "2026-10-26", "step": "hour"})
    assert (day["busiest_hour"]["start"], day["busiest_hour"]["in"]) == (
        "2026-10-25T15:00:00+01:00",
        28,
    )
    assert [each["in"] for each in day["hours"][1:5]] == [4, 20, 20, 4]
    assert [each["in"] for each in day["grid"] if each["hour"] == "02:00"] == [20]


def test_a_change_of_hours_holds_from_then_on(site):
    with shop_at(site, "2026-10-13T00:00+02:00") as shop:
        shop.walk(A, "2026-10-12", "2026-10-19")
        shop.area()
        shop.change(
            opening_hours={"mon-sun": "09:00-18:00"}, closed_on=["2026-10-14", "2026-10-18"]
        )
        shop.stage.after(2.5 * 86_400)
        shop.change(opening_hours={"mon-sun": "09:00-13:00"}, closed_on=[])
        shop.stage.after(5 * 86_400)
        shop.change(closed_on=["2026-10-17"])
        assert "10-17" not in by_day(shop.summary(WEEK))
        shop.change(closed_on=[])
    with shop_at(site, "2026-10-21T00:00+02:00") as shop:
        days = {"10-12": 36, "10-13": 36, "10-15": 16, "10-16": 16, "10-17": 16, "10-18": 16}
        assert by_day(shop.summary(WEEK)) == days


def test_days_that_are_not_over_are_compared_up_to_the_same_time(site):
    with shop_at(site, "2026-10-20T12:05+02:00") as shop:
        shop.walk(A, "2026-10-12", "2026-10-20T12:00", lambda at: quarter(3 if at.day > 18 else 2))
        shop.walk(
            A, "2026-10-20T12:00", "2026-10-20T12:15", lambda _: Rollup(300, came=50, frames=1500)
        )
        shop.area(opening_hours=HOURS)
        week = shop.summary({"from": "2026-10-19", "to": "2026-10-26", "compare": "previous"})
    assert (week["in"], week["compared"]["in"], week["change"]["in"]) == (48 * 3 + 50, 48 * 2, 0.5)
    assert (week["doubt"], week["typical_day"]["in"]) == ("running", 108)


@pytest.mark.parametrize(
    ("days", "compare", "earlier"),
    [
        ("2026-03-01 2026-03-31", "previous", "2026-02-01 2026-02-28"),
        ("2026-01-01 2026-03-31", "previous", "2025-10-01 2025-12-31"),
        ("2025-02-01 2025-02-28", "year", "2024-02-01 2024-02-29"),
        ("2026-10-12 2026-10-18", "year", "2025-10-13 2025-10-19"),
        ("2026-10-12 2026-10-14", "previous", "2026-10-09 2026-10-11"),
        ("2026-10-12 2026-10-12", "week", "2026-10-05 2026-10-05"),
    ],
)
def test_the_days_to_compare_with(days, compare, earlier):
    found = Days(*map(date.fromisoformat, days.split())).earlier(compare)
    assert " ".join(map(str, found)) == earlier


def test_areas_are_ranked(shop):
    shop.walk(A, "2026-10-05", "2026-10-20")
    shop.walk(B, "2026-10-05", "2026-10-20", lambda at: quarter(3 if at.day > 11 else 2))
    assert shop.http.get("ranking").json() == {"items": []}
    shop.area([A], id="quiet")
    shop.area([B], id="busy")
    shop.area([], id="hall", zones=[{"camera": "a"}])
    query = WEEK | {"compare": "previous"}
    items = shop.http.get("ranking", params=query).json()["items"]
    found = [(each["id"], each["in"], each["change"]["in"]) for each in items]
    assert found == [("busy", 2016, 0.5), ("quiet", 672, 0), ("hall", None, None)]
    assert items[0].items() <= shop.summary(query, "areas/busy").items()
    table = shop.http.get("ranking", params=query | {"format": "csv", "by": "mean"}).text
    assert [each["id"] for each in csv.DictReader(io.StringIO(table))] == ["hall", "busy", "quiet"]


def test_days_with_nothing_to_sum_and_days_that_are_refused(shop):
    shop.area(opening_hours=HOURS)
    for first, end in (("2027-01-01", "2027-01-05"), ("2026-10-18", "2026-10-19"), WEEK.values()):
        found = shop.summary({"from": first, "to": end, "compare": "year", "step": "hour"})
        assert (found["in"], found["busiest_day"], found["days"], found["grid"]) == (
            None,
            None,
            [],
            [],
        )
    for query in (
        {"from": "2026-10-12", "to": "2026-10-12"},
        {"from": "2020-01-01"},
        {"compare": "x"},
    ):
        assert shop.http.get("areas/shop/summary", params=query).status_code == 422
    assert shop.http.get("cameras/a/summary?line=gone").status_code == 404


# Around changes of the clocks: by an hour, at midnight, by half an hour, and in a zone at 45 past.
CHANGES = [
    ("Europe/Berlin", date(2026, 3, 29)),
    ("Europe/Berlin", date(2025, 10, 26)),
    ("America/Santiago", date(2026, 9, 6)),
    ("America/Santiago", date(2026, 4, 5)),
    ("Australia/Lord_Howe", date(2026, 4, 5)),
    ("Pacific/Chatham", date(2026, 9, 27)),
]
SPANS = st.tuples(st.integers(0, 95), st.integers(1, 95)).map(lambda s: (s[0] * 15, sum(s) * 15))


def test_a_summary_is_the_sum_of_the_open_periods_of_history(shop):
    random, ids = np.random.default_rng(1), (f"area{n}" for n in itertools.count())
    for middle in {day for _, day in CHANGES}:
        span = (str(middle + timedelta(days)) for days in (-4, 5))
        shop.walk(
            A,
            *span,
            lambda _: quarter(int(random.integers(50))) if random.random() < 0.95 else None,
        )

    @settings(
        max_examples=30, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
    )
    @given(
        st.sampled_from(CHANGES),
        st.dictionaries(
            st.sampled_from(WEEKDAYS), st.lists(SPANS, min_size=1, max_size=2), min_size=3
        ),
        st.sets(st.integers(-3, 2), max_size=2),
    )
    @example(CHANGES[1], {"sat": [(22 * 60, 26 * 60 + 30)], "sun": [(20 * 60, 28 * 60)]}, {0})
    def check(change, week, closed):
        (timezone, middle), name = change, next(ids)
        closed = {middle + timedelta(days) for days in closed}
        hours = {
            day: ",".join("-".join(f"{m // 60 % 24}:{m % 60:02}" for m in span) for span in spans)
            for day, spans in week.items()
        }
        shop.area(id=name, timezone=timezone, opening_hours=hours, closed_on=[*map(str, closed)])
        first, end, expected = middle - timedelta(2), middle + timedelta(2), Counter()
        query = {"step": "quarter", "from": first, "to": end + timedelta(1)}
        for period in shop.http.get(f"areas/{name}/history", params=query).json()["items"]:
            start = datetime.fromisoformat(period["start"]).astimezone(ZoneInfo(timezone))
            for back in (0, 1):
                day, minute = (
                    start.date() - timedelta(back),
                    start.hour * 60 + start.minute + 1440 * back,
                )
                spans = [] if day in closed else week.get(WEEKDAYS[day.weekday()], [])
                if any(opens <= minute < closes for opens, closes in spans):
                    expected[str(day)] += (period["in"] or 0) * (first <= day < end)
                    break
        found = shop.summary({"from": first, "to": end, "step": "hour"}, f"areas/{name}")
        assert Counter({each["day"]: each["in"] or 0 for each in found["days"]}) == expected
        assert (
            (found["in"] or 0)
            == sum(each["in"] or 0 for each in found["hours"])
            == expected.total()
        )

    check()
