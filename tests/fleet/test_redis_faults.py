"""A fleet whose Redis is emptied, full, failed over, or refuses one camera."""

import time
from contextlib import closing

import pytest
import redis

from headcount.history.periods import DAY_S
from headcount.history.rollup import Series
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit, StoreError, UnsavedError
from headcount.store.redis.store import RedisStore
from tests.rig import media
from tests.rig.faulty import one_address
from tests.rig.servers import free_port, redis_server
from tests.rig.site import Site
from tests.rig.waiting import eventually

GATE = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/")
TIMES_S = [n / 5 for n in range(8)]

pytestmark = pytest.mark.usefixtures("no_readers")


@pytest.fixture(scope="module")
def people():
    return media.sample_frames(1)[0][120:360, 220:540]


@pytest.fixture
def own_redis(tmp_path):
    with redis_server(tmp_path) as url, redis.Redis.from_url(url) as client:
        yield Site(tmp_path, url), client


def numbers(results):
    tracks = {head["track"] for result in results for head in result["heads"]} - {None}
    return {result["frame"] for result in results}, tracks


def test_an_emptied_redis_is_reported_and_no_number_repeats(own_redis, model, people, caplog):
    site, client = own_redis
    with site.running(model) as service:
        service.add("gate", GATE.url)
        service.show("gate", people, *TIMES_S)
        before = numbers(service.results("gate"))
        assert service.metric("headcount_store_lost_timestamp_seconds") == 0
    client.flushall()
    with site.running(model) as service:
        assert "Redis has lost the fleet's cameras" in caplog.text
        assert service.metric("headcount_store_lost_timestamp_seconds") > 0
        assert len(service.http.get("/v1/events?type=loss").json()["items"]) == 1
        service.add("gate", GATE.url)
        service.show("gate", people, *TIMES_S)
        for earlier, later in zip(before, numbers(service.results("gate")), strict=True):
            assert min(later) > max(earlier)
        assert service.metric("headcount_store_lost_timestamp_seconds") == 0


def test_a_full_redis_is_named_as_the_cause(own_redis, model):
    site, client = own_redis
    with site.running(model, cameras=[GATE]) as service:
        eventually(lambda: service.camera("gate")["worker"])
        client.config_set("maxmemory", 1)
        assert "out of memory" in service.wait_for("gate", "offline")["error"]
        eventually(lambda: service.metric("headcount_workers") is None)
        for reply in (
            service.http.get("/readyz"),
            service.http.post("/v1/locate", files={"file": b"x"}),
            service.http.post("/v1/cameras", json={"id": "more", "url": GATE.url}),
        ):
            assert (reply.status_code, "out of memory" in reply.text) == (503, True)
        assert service.http.get("/healthz").is_success
        client.config_set("maxmemory", 0)
        eventually(lambda: service.camera("gate")["worker"])


@pytest.mark.parametrize("write", ["plain", "script", "transaction"])
@pytest.mark.parametrize("busy", [False, True])
def test_a_failover_behind_one_address_is_followed(tmp_path, write, busy):
    old, new = free_port(), free_port()
    with (
        redis_server(tmp_path, old) as old_url,
        redis_server(tmp_path, new) as new_url,
        one_address(ports := [old]) as port,
        # Its publisher is not started, as that might meet the replica first.
        closing(RedisStore(Site(tmp_path, f"redis://127.0.0.1:{port}").settings())) as store,
        store.client.redis.pipeline() as other_work,
    ):
        attempt = {
            "plain": store.client.check,
            "script": lambda: store.client.write([("SET", "key", 1)], None),
            "transaction": lambda: store.catalogue.change(lambda: Edit([GATE])),
        }[write]
        if busy:
            other_work.watch("other")
        attempt()
        redis.Redis.from_url(old_url).replicaof("127.0.0.1", free_port())
        ports.append(new)
        with pytest.raises(StoreError, match="is a replica"):
            attempt()
        other_work.reset()
        attempt()
        assert redis.Redis.from_url(new_url).dbsize()


def test_one_cameras_failed_hand_over_keeps_the_others_history(own_redis, model, people, caplog):
    (site, client), day = own_redis, int(time.time()) // DAY_S * DAY_S
    cameras = [GATE.model_copy(update={"id": name}) for name in "abc"]
    client.lpush(f"{site.given['redis_prefix']}:fleet:rollups:a::60:{day}", "of another type")
    unsaved = pytest.raises(UnsavedError, match=r"history and totals of camera a \(")
    with unsaved, site.running(model, cameras=cameras) as service:
        for name in "abc":
            service.show(name, people, *TIMES_S[:4])
    assert "camera a: Redis refuses a command" in caplog.text
    with site.store() as store:
        kept = [store.history.rollups(Series(n), "day", [day, day + 2 * DAY_S]) for n in "bc"]
    assert [rollup.frames for (rollup,) in kept] == [3, 3]
