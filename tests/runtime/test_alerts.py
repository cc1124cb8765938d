from contextlib import closing

import pytest

from headcount.runtime.alerts import Alerts, Key, of_camera, of_rule
from headcount.runtime.connection import Health
from headcount.runtime.events import Events
from headcount.settings.alerts import Rule
from headcount.settings.camera import CameraSettings
from headcount.store.database import Database
from headcount.store.journal import Journal

KEY, RULE = Key("gate", None, "full"), Rule(id="full", above=10, for_s=2)


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


def started(database):
    journal = Journal(database)
    return Alerts(Events(database, journal, None, None).emit, journal.events()), journal


def states(alerts, values, **options):
    """Take a value each second, and give a letter for each: F while the alert fires."""
    letters = ""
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
def test_when_an_alert_fires(database, values, expected):
    assert states(started(database)[0], values) == expected


def test_a_partial_sum_can_fire_an_alert_but_not_clear_it(database):
    assert states(started(database)[0], [11, 11, 11, 0, 0, 0, 0], whole=False) == "..FFFFF"


def test_an_alert_fires_once_across_a_restart_and_clears_when_it_is_deleted(database):
    alerts, journal = started(database)
    states(alerts, [11, 11, 11])
    journal.flush()
    alerts, journal = started(database)
    assert states(alerts, [11, 11, 11]) == "FFF"
    alerts.check([], 9)
    first, second = journal.events()
    assert (first["state"], first["value"], second["state"]) == ("firing", 11, "resolved")
    assert first["text"] == "gate: alert full is firing: 11 people, where the limit is 10"
    assert first["id"] < second["id"]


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
    *_, reading = of_camera(camera, Health("online"), result)
    assert (reading.details["value"], reading.high) == (value, True)
