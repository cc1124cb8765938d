"""Totals and history agree wherever a process dies, and a stop that cannot save them fails."""

import contextlib
import resource
import time

import numpy as np
import pytest
import redis

from headcount.events import Update
from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S
from headcount.history.rollup import Rollup, Series
from headcount.results import ShapeKey
from headcount.store.protocols import Edit, StoreError
from headcount.store.records import read_totals
from tests.rig import fleet_faults as faults
from tests.rig.fleet import Fleet
from tests.rig.service import Service
from tests.rig.site import Site
from tests.rig.waiting import eventually

DOOR = ShapeKey("line", "door")
NOWHERE = "rtsp://127.0.0.1:1/"
TODAY = int(time.time()) // DAY_S * DAY_S


def cross(ledger, camera):
    came, gains = ledger.totals.get(DOOR, {"in": 0})["in"] + 1, HistoryBatch()
    gains.note(time_s := TODAY + 20 * came, {Series(camera, *DOOR): Rollup(1, came=1)})
    gains.crossings[camera].append(Crossing(first_id_at(time_s), came, "door", "in"))
    ledger.save({DOOR: {"in": came, "out": 0, "since": None}}, gains)
    ledger.publish(Update(camera))


def stored(site, store, camera):
    """Give what a kill would leave: the total, the day's sum and the number of crossings."""
    if site.is_fleet:
        (totals,) = store.totals.of_cameras([camera])
    else:
        with store.database.transaction() as database:
            row = database.execute("SELECT totals FROM totals WHERE owner = ?", (camera,))
            totals = read_totals((row.fetchone() or ["{}"])[0])
    (day,) = store.history.rollups(Series(camera, *DOOR), "day", [TODAY, TODAY + DAY_S])
    crossings = list(store.history.crossings(camera, range(LAST_ID)))
    return totals.get(DOOR, {"in": 0})["in"], day.came, len(crossings)


def write_what_is_due(site, store):
    store.publisher.drain() if site.is_fleet else store.flush_due()


def test_each_write_leaves_them_agreed_also_if_it_fails_or_its_reply_is_lost(site, monkeypatch):
    rng = np.random.default_rng(0)
    with site.store() as store:
        ledgers, kind = {name: store.ledger(name) for name in "ab"}, type(store.history.rows)
        put = kind.put

        def unreliable(rows, write):
            fate = rng.choice(["made", "refused", "unanswered"])
            if fate != "refused":
                put(rows, write)
            if fate != "made":
                raise StoreError(fate)

        with monkeypatch.context() as patch:
            patch.setattr(kind, "put", unreliable)
            for name in rng.choice(["a", "b"], 60).tolist():
                cross(ledgers[name], name)
                with contextlib.suppress(StoreError):
                    store.flush() if rng.random() < 0.2 else write_what_is_due(site, store)
                assert [len({*stored(site, store, each)}) for each in "ab"] == [1, 1]
        for name, ledger in ledgers.items():
            cross(ledger, name)
        write_what_is_due(site, store)
        for name, ledger in ledgers.items():
            assert stored(site, store, name) == (ledger.totals[DOOR]["in"],) * 3


def counted(api, camera):
    """Give the crossings by a camera's history, by their list, and by its totals."""
    days = api.history(camera, step="day")
    listed = api.http.get(f"/v1/cameras/{camera}/crossings").json()["items"]
    samples = [
        api.metric("headcount_line_crossings_total", camera=camera, line=line["id"], direction=way)
        for line in faults.LINES
        for way in ("in", "out")
    ]
    return sum((day["in"] or 0) + (day["out"] or 0) for day in days), len(listed), sum(samples)


def count_past(api, crossings):
    """Count for long enough that a single process has written the totals."""
    eventually(lambda: faults.crossings(api.frames("a")[0]) > crossings, 60)
    return faults.crossings(api.frames("a", 8)[0])


@pytest.mark.slow
def test_they_agree_after_a_single_process_is_killed(tmp_path, mediamtx, model):
    seen = 0
    for first in (True, False):
        with Service(tmp_path) as service:
            if first:
                service.add("a", mediamtx.url("small"), lines=faults.LINES)
            seen = count_past(service, seen)
            service.process.kill()
    with Site(tmp_path).store() as store:
        camera = store.catalogue.cameras()["a"].settings
        store.catalogue.change(lambda: Edit([camera.model_copy(update={"url": NOWHERE})]))
    with Site(tmp_path).running(model) as service:
        assert len(figures := {*counted(service, "a")}) == 1
        assert figures.pop() > 0


@pytest.mark.slow
def test_they_agree_after_a_worker_is_killed(tmp_path, mediamtx):
    with Fleet(tmp_path) as fleet:
        worker = fleet.start(apis=1, workers=1)
        fleet.api.add("a", mediamtx.url("small"), lines=faults.LINES)
        count_past(fleet.api, 0)
        worker.process.kill()
        worker.process.wait(30)
        assert len(figures := {*counted(fleet.api, "a")}) == 1
        assert figures.pop() >= faults.crossings(fleet.published("a")[-1]) > 0


@pytest.mark.slow
def test_a_stop_on_a_full_disk_fails_and_names_what_was_not_saved(tmp_path, mediamtx):
    with Service(tmp_path) as service:
        service.add("a", mediamtx.url("small"))
        service.frames("a")
        # The log is a file too, and shorter than this.
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4000, 4000))
        service.frames("a", 2)
    assert service.process.wait() == 1
    assert "not saved: the newest history and totals of camera a" in service.log()


@pytest.mark.slow
def test_a_workers_stop_on_a_full_redis_fails_and_names_what_was_not_saved(tmp_path, mediamtx):
    with Fleet(tmp_path) as fleet, redis.Redis.from_url(fleet.redis_url) as server:
        worker = fleet.start(apis=1, workers=1)
        fleet.api.add("a", mediamtx.url("small"))
        fleet.api.frames("a")
        server.config_set("maxmemory", 1)
        frames = worker.metric("headcount_frames_total", camera="a")
        eventually(lambda: worker.metric("headcount_frames_total", camera="a") > frames)
        worker.process.terminate()
        assert worker.process.wait(60) == 1
        assert "not saved: the newest history and totals of camera a" in worker.log()
