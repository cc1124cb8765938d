from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from headcount.analytics.alerts import Alerts, of_camera, of_result, of_rule, within_hours
from headcount.analytics.recorded_alerts import RecordedAlerts
from headcount.events import AlertKey
from headcount.settings.alerts import Rule
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState

KEY, RULE = AlertKey("gate", None, "full"), Rule(id="full", above=10, for_s=2)


def states(values, rule=RULE, **options):
    """Take a value each second, and give a letter for each: F while the alert fires."""
    letters, alerts = "", Alerts(lambda _, **details: details, {})
    for second, value in enumerate(values):
        alerts.check([of_rule(KEY, rule, value, **options)], second)
        letters += "F" if alerts.firing[KEY] else "."
    return letters


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10, 10, 10, 10], "...."),
        ([11, 11, 9, 11, 11, 9], "......"),
        ([11, 11, 11, 9, 10, 9, 9], "..FFFFF"),
        ([11, 11, 11, 8, 8, 9, 8, 8, 8], "..FFFFFF."),
        ([11, 11, 11, None, None, None, None], "..FFFFF"),
        ([11, 11, None, 11], "...."),
    ],
    ids=["at the limit", "brief", "hysteresis", "clears", "blind", "unknown is a break"],
)
def test_when_an_alert_fires(values, expected):
    assert states(values) == expected


def test_a_partial_sum_can_fire_an_alert_but_not_clear_it():
    assert states([11, 11, 11, 0, 0, 0, 0], whole=False) == "..FFFFF"


@pytest.mark.parametrize(
    ("measure", "zone", "value"),
    [
        ("count", None, 9),
        ("count", "q", 4),
        ("density", "q", 2.5),
        ("dwell", "q", 61),
        ("wait", "q", 90),
    ],
)
def test_a_rule_reads_its_own_figure(measure, zone, value):
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    camera = CameraSettings(
        id="gate",
        url="rtsp://cam/a",
        zones=[{"id": "q", "points": square}],
        floor={"points": square, "distances_m": [1, 1, 1, 1]},
        alerts=[{"id": "a", "zone": zone, "measure": measure, "above": 0}],
    )
    result = {"count": 9, "zones": {"q": {"count": 4, "density": 2.5, "dwell_s": 61, "wait_s": 90}}}
    *_, reading = of_camera(camera, CameraState("online", result=result))
    assert (reading.details["value"], reading.high) == (value, True)


def test_a_rule_on_too_few_fires_only_on_a_whole_count_and_one_person_clears_it():
    desk = Rule(id="desk", below=1, for_s=1)
    assert states([1, 0, 1, 0, 0, None, None, 1, 1], desk) == "....FFFF."
    assert states([0, 0, 0], desk, whole=False) == "..."
    assert states([1, 1, 2, 2, 3, 3], Rule(id="a", below=2, clear_at=3, for_s=1)) == ".FFFF."


def test_a_queue_that_nobody_has_left_yet_can_fire_but_not_clear():
    def reading(dwell_s):
        result = {"zones": {"q": {"dwell_s": dwell_s, "wait_s": None}}}
        (one,) = of_result("gate", [Rule(id="a", zone="q", measure="wait", above=60)], result)
        return one.high, one.low

    assert (reading(5), reading(61)) == ((False, False), (True, False))


@pytest.mark.parametrize(
    ("when", "inside", "outside"),
    [
        ({"hours": "9:00 to 17.30"}, ["05T09:00", "11T17:29"], ["05T08:59", "05T17:30"]),
        ({"hours": "18:00-24:00"}, ["05T23:59"], ["06T00:00", "05T17:59"]),
        ({"weekdays": "Saturday-Mon"}, ["10T00:00", "05T23:59"], ["09T23:59", "06T00:00"]),
        (
            {"hours": "22:00\N{EN DASH}06:00", "weekdays": ["mon-thu", "FRI"]},
            ["05T22:00", "10T05:59"],
            ["05T05:00", "06T06:00", "06T21:59", "10T22:00"],
        ),
        ({"hours": "09:00-10:00", "timezone": "Asia/Tokyo"}, ["05T00:30"], ["05T09:30"]),
    ],
)
def test_a_rule_holds_in_its_hours_on_its_weekdays(when, inside, outside):
    """The 5th is a Monday."""
    rule = Rule(id="full", above=0, **when)
    for moment in inside + outside:
        now = datetime.fromisoformat(f"2026-01-{moment}Z")
        (reading,) = within_hours([of_rule(KEY, rule, 1)], [rule], now)
        assert reading.high == (moment in inside) != reading.low, moment


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({}, "either `above` or `below`"),
        ({"above": 5, "below": 1}, "either `above` or `below`"),
        ({"below": 0}, "greater than 0"),
        ({"below": 2, "clear_at": 1}, "less than `below`"),
        ({"above": 0, "hours": "9-5"}, "such as 22:00-06:00"),
        ({"above": 0, "hours": "09:00-09:00"}, "must not end when it begins"),
        ({"above": 0, "weekdays": [1]}, "must name days"),
        ({"above": 0, "weekdays": []}, "at least 1"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(fields, named):
    with pytest.raises(ValidationError, match=named) as refusal:
        Rule(id="a", **fields)
    assert refusal.value.error_count() == 1


@pytest.mark.parametrize(
    ("time", "events"), [("2026-01-05T21:30:00Z", 1), ("2026-01-05T20:30:00Z", 0), (None, 0)]
)
def test_a_recording_goes_by_its_own_time(time, events):
    rules = [Rule(id="night", above=0, for_s=0, hours="22:00-06:00")]
    alerts = RecordedAlerts("clip", rules, ZoneInfo("Europe/Berlin"))
    assert len(alerts.check({"count": 1, "pts": 0, "time": time})) == events


@pytest.mark.parametrize(
    ("before", "after", "whole", "clears"),
    [
        ({"above": 8}, {"above": 10}, True, True),
        ({"above": 8}, {"above": 10}, False, False),
        ({"above": 8}, {"above": 9}, True, False),
        ({"below": 11, "clear_at": 20}, {"below": 10, "clear_at": 20}, False, True),
    ],
)
def test_an_alert_is_judged_anew_by_a_changed_limit(before, after, whole, clears):
    alerts = Alerts(lambda _, **details: details, {})
    alerts.check([of_rule(KEY, Rule(id="a", for_s=0, **before), 10)], 0)
    assert alerts.firing[KEY]
    alerts.check([of_rule(KEY, Rule(id="a", **after), 10, whole=whole)], 1)
    assert (alerts.firing[KEY] is None) == clears
