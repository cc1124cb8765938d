"""Leases, history and the move of a machine's data, on a real Redis."""

import time
import uuid
from contextlib import closing
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headcount.analytics.area import AreaState
from headcount.events import AlertKey
from headcount.fleet.lease import Lease
from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, HOUR_S, edges
from headcount.history.rollup import Rollup, Series, no_heat
from headcount.history.stays import Stay
from headcount.results import ShapeKey
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Edit, Listed, StoreError
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.store import SqliteStore
from headcount.transfer.migration import migrate
from headcount_models.errors import HeadcountError

GATE = CameraSettings(id="gate", url="rtsp://camera.example/live", password="hunter2")
HALL = AreaSettings(id="hall", doors=[{"camera": "gate", "line": "door", "reverse": True}])
HOUR = int(time.time()) // HOUR_S * HOUR_S
CROSSINGS = [Crossing(first_id_at(HOUR + 40 * n), n, "door", "in") for n in range(-99, 1)]


@pytest.fixture
def join(redis_url):
    common = {"redis_url": redis_url, "redis_prefix": uuid.uuid4().hex, "secret_key": "first"}
    return lambda **own: RedisStore(ServerSettings(**common | own), configures=True)


def test_a_lease_that_ran_out_goes_on_only_if_nobody_took_it(join):
    client = join().client
    first, second, write = (
        Lease(client, "a"),
        Lease(client, "a"),
        [("SET", client.key("x"), b"\xff")],
    )
    assert (first.take(), second.take(), client.write(write, second.held)) == (True, False, False)
    client.call("DEL", client.key("lease", "a"))
    assert not client.write(write, first.held)
    assert client.call("GET", client.key("x")) is None
    assert first.renew()
    assert client.write(write, first.held)
    assert client.call("GET", client.key("x")) == b"\xff"

    client.call("DEL", client.key("lease", "a"))
    assert second.take()
    first.release()
    assert second.renew()
    second.release()
    assert (first.renew(), client.write(write, first.unbroken)) == (False, False)


def test_history_is_added_once_when_a_reply_is_lost(join, monkeypatch):
    client, series = (store := join()).client, Series("a")
    lease, write = Lease(client, "a"), client.write
    lease.take()
    ledger = store.behind(lease.held).ledger("a")
    store.behind(lease.unbroken).history.add(HistoryBatch({(series, HOUR): Rollup(1, 9, 9, 1, 0)}))
    batch = HistoryBatch({(series, HOUR): Rollup(2, 4, 2, 1, 1)}, {("a", HOUR): no_heat() + 1})
    batch.crossings["a"] = CROSSINGS[:-2]

    def unanswered(*arguments):
        write(*arguments)
        raise StoreError

    with monkeypatch.context() as patch:
        patch.setattr(client, "write", unanswered)
        ledger.save({}, batch)
        with pytest.raises(StoreError):
            ledger.history.flush()
    ledger.save({}, HistoryBatch(crossings={"a": CROSSINGS[-2:]}))
    ledger.history.flush()
    assert list(store.history.crossings("a", range(LAST_ID))) == CROSSINGS
    assert store.history.rollups(series, "hour", [HOUR, HOUR + HOUR_S]) == [Rollup(3, 13, 9, 2, 1)]
    assert (store.history.heat("a", 0, 1e10) == 1).all()
    # A leap of Redis's clock would drop keys that have a time to live.
    kept = [*client.call("KEYS", client.key("rollups", "*")), client.key("heat", "a", HOUR)]
    assert [client.call("TTL", key) for key in kept] == [-1] * 3


def test_a_machines_data_moves_whole(join, tmp_path):
    rng, door = np.random.default_rng(0), {"in": 7, "out": 5, "since": "2026-01-05T00:00:00.000Z"}
    starts = HOUR - 60 * rng.integers(4000, size=300)
    queue = Series("gate", "zone", "q")
    minutes = {
        (queue, int(s)): Rollup(*rng.integers(1, 60, 8).tolist(), (Stay(8),)) for s in starts
    }
    key, doors = AlertKey("gate", None, "a"), AreaState(7, 5, door["since"])
    alert = {"id": 4, "type": "alert", **key._asdict(), "state": "firing"}
    fleet = join()
    with closing(SqliteStore(tmp_path)) as machine:
        machine.catalogue.change(lambda: Edit([GATE, HALL]))
        ledger = machine.ledger("gate")
        ledger.frames.upcoming, ledger.tracks.upcoming = 1234, 56
        ledger.save({ShapeKey("line", "door"): door})
        machine.history.add(
            HistoryBatch(minutes, {("gate", HOUR): no_heat() + 2}, {"gate": CROSSINGS})
        )
        machine.totals.change_area("hall", lambda _: doors)
        machine.events.append([alert], {key: alert}, {})

        assert migrate(machine, fleet, 9, dry_run=True) == (1, 1, 1, 1)
        assert not fleet.catalogue.cameras()
        migrate(machine, fleet, 9, dry_run=False)
        with pytest.raises(HeadcountError, match="already has gate, hall"):
            migrate(machine, fleet, 9, dry_run=False)
        for step in ("minute", "hour", "day"):
            query = step, edges(HOUR - 2 * DAY_S, HOUR + 1, step, ZoneInfo("Asia/Kathmandu"))
            assert fleet.history.rollups(queue, *query) == machine.history.rollups(queue, *query)
    assert fleet.history.knows(queue)
    assert list(fleet.history.crossings("gate", range(LAST_ID))) == CROSSINGS
    assert (fleet.history.heat("gate", HOUR, HOUR + 1) == 2).all()
    assert fleet.catalogue.cameras() == {"gate": Listed(GATE)}
    ledger = fleet.ledger("gate")
    assert (next(ledger.frames), next(ledger.tracks)) == (1234, 56)
    assert ledger.totals == {ShapeKey("line", "door"): door}
    assert fleet.catalogue.areas() == {"hall": Listed(HALL)}
    assert fleet.totals.of_areas(["hall"]) == [doors]
    assert list(fleet.events.alerts().values()) == fleet.events.recent() == [alert]
