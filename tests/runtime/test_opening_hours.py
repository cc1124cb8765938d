"""Opening hours as users give them, and the alerts that go by them."""

from datetime import date

import pytest
from pydantic import ValidationError

from headcount.ingest.faults import Fault
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from tests.rig.site import SetClock

RULES = [{"id": when, "above": 0, "for_s": 0, "when": when} for when in ("open", "closed")]
CAMERAS = [CameraSettings(id=name, url="rtsp://camera.example/", alerts=RULES) for name in "ab"]
HOUR_S = 3600


def area(**settings):
    return AreaSettings(**{"id": "bar", "zones": [{"camera": "a"}]} | settings)


def firing(stage, after_s):
    stage.after(after_s)
    stage.after(5)
    found = stage.store.events.alerts().items()
    return {f"{key.camera or key.area} {key.alert}" for key, event in found if event}


def test_hours_and_days_are_read_as_they_are_typed():
    typed = {"Monday to Fri": "9:00 - 12.30; 14:00-24:00", "sat, sun": "Closed"}
    read = area(opening_hours=typed, closed_on=["2026-12-26", date(2026, 12, 25), "2026-12-26"])
    assert list(read.opening_hours.values()) == ["09:00-12:30, 14:00-00:00", "closed"]
    assert read.closed_on == ["2026-12-25", "2026-12-26"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"opening_hours": {"mon-fri": "9-5"}}, "like 09:00-18:00"),
        ({"opening_hours": {"workdays": "09:00-17:00"}}, "must name days"),
        ({"opening_hours": {"mon-fri": "09:00-17:00", "fri": "closed"}}, "named twice"),
        ({"closed_on": ["25/12/2026"]}, "such as 2026-12-25"),
        ({"alerts": RULES}, "needs `opening_hours`"),
    ],
)
def test_unclear_hours_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        area(**settings)


def test_rules_hold_while_the_area_is_open_or_closed(site):
    hours = {"opening_hours": {"fri-sat": "20:00-02:10"}, "closed_on": ["2026-10-17"]}
    bar = area(alerts=RULES, timezone="Asia/Tokyo", **hours)
    with site.staged(SetClock("2026-10-16T19:50+09:00"), cameras=CAMERAS, areas=[bar]) as stage:
        seen = CameraState("online", result={"count": 1, "zones": {}, "lines": {}})
        stage.doing = {"a": seen, "b": seen}
        closed, opened = ({f"bar {w}", f"a {w}", "b open"} for w in ("closed", "open"))
        assert firing(stage, 0) == closed
        assert firing(stage, 600) == opened
        assert firing(stage, 6 * HOUR_S + 540) == opened
        assert firing(stage, 60) == closed
        assert firing(stage, 20 * HOUR_S) == closed


@pytest.mark.parametrize("fault", [Fault.BLACK, Fault.NOISE, Fault.MOVED])
def test_lights_that_go_out_after_closing_raise_no_alert(site, fault):
    shop = area(opening_hours={"mon-sun": "09:00-18:00"}, timezone="UTC")
    with site.staged(SetClock("2026-10-16T18:05Z"), cameras=CAMERAS, areas=[shop]) as stage:
        stage.doing = dict.fromkeys("ab", CameraState("degraded", fault))
        assert "b degraded" in (at_night := firing(stage, 0))
        assert ("a degraded" in at_night) == (fault == Fault.MOVED)
        assert "a degraded" in firing(stage, 15 * HOUR_S)
