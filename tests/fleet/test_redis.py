"""Leases, history, secrets and the move of a machine's data, on a real Redis."""

import time
import uuid
from contextlib import closing
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headcount.analytics.periods import DAY_S, HOUR_S, edges
from headcount.fleet.catalogue import open_catalogue
from headcount.fleet.front import Fleet
from headcount.fleet.history import FleetHistory, HistoryWriter
from headcount.fleet.lease import Lease
from headcount.fleet.migration import migrate
from headcount.fleet.records import Numbers
from headcount.outputs.redis_client import RedisFaultError
from headcount.runtime.errors import ConflictError
from headcount.runtime.registry import Site
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.database import Database
from headcount.store.history import History, Retention, Tally, no_heat
from headcount.store.journal import Journal
from headcount_models.errors import HeadcountError

GATE = CameraSettings(id="gate", url="rtsp://camera.example/live", password="hunter2")
HALL = AreaSettings(id="hall", doors=[{"camera": "gate", "line": "door", "reverse": True}])
HOUR = int(time.time()) // HOUR_S * HOUR_S


@pytest.fixture
def join(redis_url):
    common = {"redis_url": redis_url, "redis_prefix": uuid.uuid4().hex, "secret_key": "first"}
    return lambda **own: open_catalogue(ServerSettings(**common | own), configures=True)


def test_a_lease_that_ran_out_goes_on_only_if_nobody_took_it(join):
    link = join().link
    first, second, write = Lease(link, "a"), Lease(link, "a"), [("SET", link.key("x"), b"\xff")]
    assert (first.take(), second.take(), link.write(write, second.held)) == (True, False, False)
    link.call("DEL", link.key("lease", "a"))
    assert not link.write(write, first.held)
    assert link.call("GET", link.key("x")) is None
    assert first.renew()
    assert link.write(write, first.held)
    assert link.call("GET", link.key("x")) == b"\xff"

    link.call("DEL", link.key("lease", "a"))
    assert second.take()
    first.release()
    assert second.renew()
    second.release()
    assert (first.renew(), link.write(write, first.unbroken)) == (False, False)


def test_history_is_added_once_when_a_reply_is_lost(join, monkeypatch):
    link = join().link
    history, lease, write = FleetHistory(link, Retention()), Lease(link, "a"), link.write
    lease.take()
    writer, cells = HistoryWriter(history, lease.unbroken), no_heat() + 1
    HistoryWriter(history, lease.unbroken).add({("a", "", HOUR): Tally(1, 9, 9, 1, 0)}, {})

    def unanswered(*arguments):
        write(*arguments)
        raise RedisFaultError

    with monkeypatch.context() as patch:
        patch.setattr(link, "write", unanswered)
        with pytest.raises(RedisFaultError):
            writer.add({("a", "", HOUR): Tally(2, 4, 2, 1, 1)}, {("a", HOUR): cells})
    writer.add({("a", "", HOUR): Tally(2, 4, 2, 1, 1)}, {("a", HOUR): cells})
    assert history.tallies("a", "", "hour", [HOUR, HOUR + HOUR_S]) == [Tally(3, 13, 9, 2, 1)]
    assert (history.heat("a", 0, 1e10) == 1).all()
    kept = [*link.call("KEYS", link.key("history", "*")), link.key("heat", "a", HOUR)]
    assert [round(link.call("TTL", key) / DAY_S / 100) for key in kept].count(4) == 1
    assert all(link.call("TTL", key) > 34 * DAY_S for key in kept)


def test_the_secret_is_needed_and_can_be_changed(join):
    running = join()
    running.save_cameras([GATE])
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        join(secret_key="second").cameras()
    join(secret_key="second", previous_secret_key="first").cameras()
    for catalogue in (running, join(secret_key="second")):
        assert catalogue.cameras()["gate"].settings == GATE
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        join().cameras()


def test_processes_without_a_secret_share_one_on_their_machine(join, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    join(secret_key=None).save_cameras([GATE])
    assert join(secret_key=None).cameras()["gate"].settings == GATE
    assert [each.stat().st_mode & 0o777 for each in tmp_path.glob("*/*")] == [0o600]


def test_a_later_format_is_refused(join):
    catalogue = join()
    catalogue.save_cameras([GATE])
    catalogue.link.call("HSET", catalogue.link.key("catalogue"), "version", 2)
    with pytest.raises(HeadcountError, match="later release"):
        join().cameras()


def test_the_last_config_file_that_lists_cameras_holds(join):
    assert join(cameras=[GATE]).cameras()["gate"].read_only
    with pytest.raises(ConflictError, match="read-only"):
        join().save_cameras([GATE])
    assert join(cameras=[]).cameras() == {}


def test_doors_count_what_passed_since_they_were_last_seen(join):
    fleet = Fleet(join(), Site())
    fleet.areas.add(HALL)

    def after(came, went, since):
        totals = {"gate": {"line:door": {"in": came, "out": went, "since": since}}}
        fleet.link.run(list(fleet.areas.counting(totals, "UTC")))
        return [fleet.areas.get("hall").totals[way] for way in ("in", "out")]

    assert after(40, 30, "monday") == [0, 0]
    assert after(41, 33, "monday") == after(41, 33, "monday") == [3, 1]
    assert after(2, 0, "tuesday") == [3, 3]
    fleet.areas.reset("hall")
    assert after(2, 1, "tuesday") == [1, 0]


def test_a_machines_data_moves_whole(join, tmp_path):
    rng, door = np.random.default_rng(0), {"in": 7, "out": 5, "since": "2026-01-05T00:00:00.000Z"}
    starts = HOUR - 60 * rng.integers(4000, size=300)
    minutes = {("gate", "zone:q", int(s)): Tally(*rng.integers(1, 60, 5).tolist()) for s in starts}
    alert = {"id": 4, "type": "alert", "camera": "gate", "area": None, "alert": "a"}
    catalogue = join()
    fleet = Fleet(catalogue, Site())
    with closing(Database(tmp_path)) as database:
        history, journal = History(database), Journal(database)
        database.save_camera(GATE)
        database.save_area(HALL)
        database.write_counter("gate", "frame", 1234)
        database.write_counter("gate", "track", 56)
        history.add(minutes, {("gate", HOUR): no_heat() + 2})
        journal.keep_totals("gate", {"line:door": door})
        journal.keep_totals("area:hall", {"doors": door})
        journal.add_event(alert | {"state": "firing"})
        journal.flush()

        assert migrate(database, catalogue, Retention(), 9, dry_run=True) == (1, 1, 1, 1)
        assert not fleet.cameras()
        migrate(database, catalogue, Retention(), 9, dry_run=False)
        with pytest.raises(HeadcountError, match="already has gate, hall"):
            migrate(database, catalogue, Retention(), 9, dry_run=False)
        for step in ("minute", "hour", "day"):
            query = step, edges(HOUR - 2 * DAY_S, HOUR + 1, step, ZoneInfo("Asia/Kathmandu"))
            moved = fleet.history().tallies("gate", "zone:q", *query)
            assert moved == history.tallies("gate", "zone:q", *query)
    assert fleet.history().knows("gate", "zone:q")
    assert (fleet.history().heat("gate", HOUR, HOUR + 1) == 2).all()
    assert fleet.get("gate").settings == GATE
    numbers = Numbers.parse(*fleet.link.call(*Numbers.reading(fleet.link, "gate")))
    assert numbers == (1234, 56, {"line:door": door})
    assert fleet.areas.get("hall") == (HALL, False, door)
    assert fleet.firing() == fleet.events() == journal.events()
