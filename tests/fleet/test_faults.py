"""The short forms of `bench.fleet_faults`."""

import json
import random
import signal

import redis

from tests.rig import fleet_faults as faults
from tests.rig.fleet import Fleet
from tests.rig.servers import free_port, mosquitto
from tests.rig.service import Service, headcount
from tests.rig.subscriber import Subscriber
from tests.rig.waiting import eventually


def observed_s(api):
    periods = api.http.get("/v1/cameras/a/history").json()["items"]
    return sum(period["observed_s"] for period in periods)


def test_cameras_spread_and_outlive_their_workers_and_redis(tmp_path, mediamtx):
    with (
        mosquitto(tmp_path, port := free_port()),
        Subscriber(port) as heard,
        Fleet(tmp_path, flags=("--mqtt-url", f"mqtt://127.0.0.1:{port}")) as fleet,
    ):
        fleet.start(apis=2, workers=1)
        api = fleet.api
        api.add("a", mediamtx.url("small"), lines=faults.LINES)
        for name in "bc":
            fleet.apis[1].add(name, mediamtx.url("small"), fps=1)
        doors = [{"camera": "a", "line": line["id"]} for line in faults.LINES]
        assert api.http.post("/v1/areas", json={"id": "hall", "doors": doors}).is_success
        eventually(lambda: fleet.held() == [3])
        fleet.start(workers=2)
        eventually(lambda: fleet.held() == [1, 1, 1])

        faults.hand_over(fleet, "a", signal.SIGSTOP)

        def mqtt_agrees():
            # A connection that breaks may repeat a message.
            told = [c for c in heard.all("headcount/events/crossing") if c["camera"] == "a"]
            with redis.Redis.from_url(fleet.redis_url) as client:
                events = [json.loads(e[b"data"]) for _, e in client.xrange("headcount:events")]
            stored = [each for each in events if each["type"] == "crossing"]
            return stored and {*map(str, told)} == {*map(str, stored)}

        eventually(mqtt_agrees)
        heard.wait_for("headcount/availability", "online")
        eventually(lambda: fleet.held() == [1, 1, 1])
        faults.redis_outage(fleet, down_s=9)
        assert all(each.process.poll() is None for each in fleet.apis + fleet.workers)
        faults.hand_over(fleet, "a", signal.SIGKILL)
        before_s = observed_s(api)
        faults.hand_over(fleet, "a", signal.SIGTERM)
        eventually(lambda: fleet.held() == [3])
        assert observed_s(api) > before_s > 0

        # Every crossing reached the area once, through all of that.
        def agree():
            hall = api.http.get("/v1/areas/hall").json()
            return hall["in"] + hall["out"] == faults.crossings(fleet.published("a")[-1])

        eventually(agree)
        ids = [event["id"] for event in api.http.get("/v1/events?limit=1000").json()["items"]]
        assert ids == list(range(1, len(ids) + 1))

        fleet.holder("a").process.terminate()
        eventually(lambda: api.metric("headcount_cameras_unassigned") == 3)
        assert "no worker holds" in api.wait_for("a", "offline")["error"]
        assert api.metric("headcount_people") is None
        assert api.metric("headcount_workers") == api.metric("headcount_camera_up") == 0
        assert api.http.get("/v1/cameras/a/heads").status_code == 503
        assert api.http.post("/v1/locate", files={"file": b"x"}).status_code == 503
        assert "Traceback" not in fleet.logs()


def test_a_machines_camera_goes_on_in_a_fleet(tmp_path, mediamtx):
    with Fleet(tmp_path) as fleet:
        command = "cameras", "migrate", "--data-dir", tmp_path / "data"
        with Service(tmp_path, "--redis-url", fleet.redis_url) as single:
            single.add("a", mediamtx.url("small"), lines=faults.LINES)
            eventually(lambda: faults.crossings(single.frames("a")[0]), 60)
            before_s = observed_s(single)
            assert "is in use" in headcount(*command, env=fleet.env).stderr
        before = fleet.published("a")
        assert headcount(*command, env=fleet.env).stdout.startswith("copied cameras: 1, areas: 0")
        assert observed_s(fleet.start(apis=1)) >= before_s
        fleet.start(workers=1)
        eventually(lambda: faults.tracks(fleet.api.frames("a", 2)))
        faults.check_stream(after := fleet.published("a"))
        assert not faults.tracks(before) & faults.tracks(after[len(before) :])


def test_no_acknowledged_camera_is_lost_to_a_kill(tmp_path):
    assert faults.kills_during_registrations(lambda: Service(tmp_path), 2, random.Random(0)) >= 2


def test_a_full_disk_is_reported_and_counting_goes_on(tmp_path, mediamtx):
    faults.full_disk(tmp_path, mediamtx.url("small"))
