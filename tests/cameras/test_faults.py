import random
import time
from contextlib import ExitStack

import pytest
import redis

from headcount.ingest.camera_reader import retry_delay_s
from tests.rig import media
from tests.rig.faulty import Relay
from tests.rig.servers import MediaServer, free_port
from tests.rig.waiting import eventually


def test_a_silent_camera_goes_offline_is_retried_and_comes_back(service, mediamtx):
    faults = {"mute": "silent", "empty": "no-media", "stalls": None, "lingers": None}
    with ExitStack() as stack:
        relays = {
            name: stack.enter_context(Relay(mediamtx.ports["rtsp"], fault))
            for name, fault in faults.items()
        }
        for name in ("stalls", "lingers"):
            service.add(name, relays[name].url)
            service.frames(name)
        relays["stalls"].fault, relays["lingers"].fault = "silent", "keep-alive"
        deadline_s = time.monotonic() + 15
        for name in ("mute", "empty"):
            service.add(name, relays[name].url)

        for name in relays:
            assert (
                "timed out"
                in service.wait_for(name, "offline", deadline_s - time.monotonic())["error"]
            )
            reply = service.http.get(f"/v1/cameras/{name}/heads")
            assert reply.status_code == 503
            assert "timed out" in reply.json()["detail"]
        eventually(lambda: all(relay.connections > 1 for relay in relays.values()))

        for relay in relays.values():
            relay.fault = None
        for name in relays:
            assert service.frames(name)
            assert service.camera(name)["error"] is None
        times = [
            each["pts"] for each in service.http.get("/v1/cameras/stalls/frames").json()["items"]
        ]
        assert times == sorted(set(times))


def test_retries_back_off_with_jitter_up_to_a_limit():
    rng = random.Random(0)
    for failures, longest_s in [(1, 1), (2, 2), (4, 8), (5, 10), (100_000, 10)]:
        delays = [retry_delay_s(failures, rng) for _ in range(100)]
        assert longest_s / 2 <= min(delays) < 0.6 * longest_s
        assert 0.9 * longest_s < max(delays) <= longest_s


def test_a_hung_camera_holds_up_neither_others_nor_its_deletion(service, mediamtx):
    with Relay(mediamtx.ports["rtsp"], "silent") as relay:
        service.add("hung", relay.url)
        eventually(lambda: relay.open)
        service.add("healthy", mediamtx.url("small"))
        service.wait_for("healthy", "online")
        assert service.http.delete("/v1/cameras/hung").status_code == 204
        # All of that happened while the first attempt to open was still waiting.
        assert (relay.connections, relay.open) == (1, 1)
        eventually(lambda: not relay.open)
        assert relay.connections == 1


def test_the_status_names_the_fault(service, mediamtx, small_clip, tmp_path):
    with (
        MediaServer(tmp_path, transports=["tcp"]) as tcp_only,
        tcp_only.publishing("small", small_clip) as tcp_url,
        mediamtx.publishing("radio", media.write_silence(tmp_path / "silence.mp4")) as radio,
    ):
        cases = {
            "wrong username or password": {
                "url": mediamtx.url("locked"),
                "username": "a",
                "password": "b",
            },
            "wrong path": {"url": mediamtx.url("elsewhere")},
            "connection refused": {"url": f"rtsp://127.0.0.1:{free_port()}/small"},
            "no video track": {"url": radio},
            "transport refused": {"url": tcp_url, "transport": "udp"},
        }
        for index, settings in enumerate(cases.values()):
            service.add(f"fault{index}", **settings)
        for index, cause in enumerate(cases):
            assert cause in service.wait_for(f"fault{index}", "offline")["error"]


@pytest.mark.parametrize("end", ["offline", "deleted"])
def test_the_gauges_of_a_camera_that_is_gone_are_absent(
    service, mediamtx, small_clip, redis_url, end
):
    zone = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    with mediamtx.publishing("brief", small_clip) as url, redis.Redis.from_url(redis_url) as client:
        service.add(end, url, zones=[zone])
        # A result is among the recent ones a moment before it is the camera's newest.
        eventually(lambda: service.metric("headcount_people", camera=end) is not None, 60)
        assert service.metric("headcount_zone_people", camera=end, zone="all") is not None
        assert service.metric("headcount_camera_up", camera=end) == 1
        eventually(lambda: client.exists(f"headcount:camera:{end}:latest"))
        if end == "deleted":
            service.http.delete("/v1/cameras/deleted")
    if end == "offline":
        service.wait_for(end, "offline")
    assert service.metric("headcount_people", camera=end) is None
    assert service.metric("headcount_zone_people", camera=end) is None
    assert service.metric("headcount_camera_up", camera=end) == (0 if end == "offline" else None)
    eventually(lambda: not client.exists(f"headcount:camera:{end}:latest"), 3)


def test_deleting_a_camera_ends_its_rtsp_session(service, mediamtx):
    with Relay(mediamtx.ports["rtsp"]) as relay:
        service.add("cam", relay.url)
        service.frames("cam")
        service.http.delete("/v1/cameras/cam")
        eventually(lambda: relay.open == 0)
