import time
from datetime import datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from headcount.settings.recording import Timing
from headcount.settings.server import ServerSettings


@pytest.fixture
def machine_in(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def file_of(name):
    return files("tzdata") / "zoneinfo" / name


@pytest.mark.parametrize("name", ["Europe/Berlin", "Asia/Kathmandu", "UTC"])
def test_without_a_time_zone_the_machines_holds(machine_in, name):
    machine_in(f":{file_of(name)}")
    assert ServerSettings.load().timezone == Timing().zone.key == name
    assert ServerSettings.load(timezone="Asia/Tokyo").timezone == "Asia/Tokyo"


def test_a_zone_that_has_no_name_is_found_by_its_clock(machine_in, tmp_path):
    (copy := tmp_path / "localtime").write_bytes(file_of("Europe/Berlin").read_bytes())
    for unnamed in (str(copy), "CET-1CEST,M3.5.0,M10.5.0/3"):
        machine_in(unnamed)
        zone, year = ZoneInfo(ServerSettings.load().timezone), datetime.now().astimezone().year
        offsets = [datetime(year, month, 1, tzinfo=zone).utcoffset() for month in (1, 7)]
        assert offsets == [timedelta(hours=1), timedelta(hours=2)]


def test_a_zone_that_does_not_exist_is_utc(machine_in):
    machine_in("Middle/Earth")
    assert ServerSettings.load().timezone == "UTC"
