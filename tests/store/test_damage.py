"""A record that cannot be read is set aside and named, and the rest is used."""

import time

import pytest

from headcount.analytics.area import AreaState
from headcount.events import AlertKey, new_event
from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, HOUR_S
from headcount.history.rollup import Rollup, Series, no_heat
from headcount.history.stays import Stay
from headcount.results import ShapeKey
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit
from tests.rig.site import Site
from tests.rig.waiting import eventually

HOUR = int(time.time()) // HOUR_S * HOUR_S
NAMES, BAD = ("bad", "good"), b"\xff{hunter2"
QUEUE = Series("bad", "zone", "q")
TOTALS = {ShapeKey("line", "door"): {"in": 7, "out": 5, "since": None}}
# For each kind of record: how to spoil it in SQLite, and in Redis.
SPOIL = {
    "camera": ("cameras SET settings = ? WHERE id = 'bad'", ("HSET", "cameras", "bad")),
    "area": ("areas SET settings = ? WHERE id = 'bad'", ("HSET", "areas", "bad")),
    "totals": ("totals SET totals = ? WHERE owner = 'bad'", ("HSET", "numbers:bad", "totals")),
    "doors": ("totals SET totals = ? WHERE owner = 'area:bad'", ("SET", "area:bad")),
    "counter": ("counters SET next = ? WHERE camera = 'bad'", ("HSET", "numbers:bad", "frame")),
    "event": ("events SET event = ? WHERE id = 1", ("ZADD", "events", 1)),
    "alerts": ("alerts SET event = ?", ("SET", "alerts")),
    "heat": ("heat SET cells = ? WHERE camera = 'bad'", ("SET", f"heat:bad:{HOUR}")),
    "history": (
        "history SET peak = ? WHERE series = (SELECT id FROM series WHERE camera = 'bad'"
        " AND shape = '') AND step = 60",
        ("SET", f"rollups:bad::60:{HOUR - HOUR % DAY_S}"),
    ),
    "stays": ("stays SET stays = ?", ("HSET", f"stays:bad:zone:q:60:{HOUR - HOUR % DAY_S}", 0)),
    "crossings": ("crossings SET direction = ?", ("SET", f"crossings:bad:door:{HOUR}")),
}


def a_minute():
    minutes = {(Series(name), HOUR): Rollup(60, 60, 1, frames=1) for name in NAMES}
    return HistoryBatch(minutes, {(name, HOUR): no_heat() + 1 for name in NAMES})


def a_visit():
    crossings = {"bad": [Crossing(first_id_at(HOUR), 0, "door", "in")]}
    return HistoryBatch({(QUEUE, HOUR): Rollup(stays=(Stay(5),))}, crossings=crossings)


def fill_and_spoil(site, kind):
    with site.store() as store:
        for name in NAMES:
            camera = CameraSettings(id=name, url="rtsp://127.0.0.1:1/")
            area = AreaSettings(id=name, zones=[{"camera": name}])
            store.catalogue.change(lambda both=(camera, area): Edit(both))
            next((ledger := store.ledger(name)).frames)
            ledger.save(TOTALS)
            store.totals.change_area(name, lambda _: AreaState(7, 5))
        key = AlertKey("bad", None, "offline")
        events = [new_event(n, "alert", 0, **key._asdict()) for n in (1, 2)]
        store.events.append(events, {key: events[1]}, {})
        store.history.add(a_minute())
        store.history.add(a_visit())
    with site.store() as store:
        update, (verb, key, *rest) = SPOIL[kind]
        if site.is_fleet:
            store.client.call(verb, store.client.key(key), *rest, BAD)
        else:
            with store.database.transaction() as database:
                assert database.execute(f"UPDATE {update}", (BAD,)).rowcount


@pytest.mark.parametrize("kind", SPOIL)
def test_the_rest_is_read_and_written(site, kind, caplog):
    fill_and_spoil(site, kind)
    with site.staged() as stage:
        store = stage.store
        stage.after(1)
        store.history.add(a_minute())
        assert "good" in store.catalogue.cameras().keys() & store.catalogue.areas().keys()
        assert next(store.ledger("bad").frames) >= 1
        assert store.totals.of_cameras(NAMES)[1] == TOTALS
        assert store.totals.of_areas(NAMES)[1].came == 7
        assert 2 in [event["id"] for event in store.events.recent()]
        _, good = (store.history.rollups(Series(n), "minute", [HOUR, HOUR + 60]) for n in NAMES)
        assert good == [Rollup(120, 120, 1, frames=2)]
        (queue,) = store.history.rollups(QUEUE, "minute", [HOUR, HOUR + 60])
        assert len(queue.stays) == (kind != "stays")
        assert len(list(store.history.crossings("bad", range(LAST_ID)))) == (kind != "crossings")
        heat = [store.history.heat(name, HOUR, HOUR + 1).max() for name in NAMES]
        assert heat == [1 if kind == "heat" else 2, 2]
    assert caplog.text.count("is damaged, and is set aside") in (1, 2)
    assert kind in ("event", "alerts") or "bad" in caplog.text
    assert "hunter2" not in caplog.text


def test_the_other_cameras_run_and_the_damage_is_counted(site, model, no_readers):
    fill_and_spoil(site, "camera")
    with site.running(model) as service:
        assert [each["id"] for each in service.http.get("/v1/cameras").json()["items"]] == ["good"]
        eventually(lambda: service.running("good"))
        assert service.metric("headcount_damaged_records") == 1
        assert service.http.get("/readyz").is_success
        service.add("bad", "rtsp://127.0.0.1:1/")


@pytest.mark.parametrize(
    "spoil", [("HSET", "workers", "bad"), ("SET", "state:bad"), ("SET", "floor")]
)
def test_a_fleets_own_records_stop_no_worker(spoil, redis_url, tmp_path, model, no_readers):
    site, (verb, key, *rest) = Site(tmp_path, redis_url), spoil
    cameras = [CameraSettings(id=name, url="rtsp://127.0.0.1:1/") for name in NAMES]
    with site.store() as store:
        store.client.call(verb, store.client.key(key), *rest, BAD)
    with site.running(model, cameras=cameras, capacity=1) as service:
        assert service.http.get("/v1/cameras").is_success
        eventually(lambda: service.metric("headcount_cameras_unassigned") == 1)
        assert service.worker.metric("headcount_task_failures_total", task="fleet") == 0
