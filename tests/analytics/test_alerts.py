import pytest

from headcount.analytics.alerts import Alerts, of_camera, of_rule
from headcount.events import AlertKey
from headcount.settings.alerts import Rule
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState

KEY, RULE = AlertKey("gate", None, "full"), Rule(id="full", above=10, for_s=2)


def states(values, **options):
    """Take a value each second, and give a letter for each: F while the alert fires."""
    letters, alerts = "", Alerts(lambda _, **details: details, {})
    for second, value in enumerate(values):
        alerts.check([of_rule(KEY, RULE, value, **options)], second)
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
    [("count", None, 9), ("count", "q", 4), ("density", "q", 2.5), ("dwell", "q", 61)],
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
    result = {"count": 9, "zones": {"q": {"count": 4, "density": 2.5, "dwell_s": 61}}}
    *_, reading = of_camera(camera, CameraState("online", result=result))
    assert (reading.details["value"], reading.high) == (value, True)
