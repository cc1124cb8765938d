import json

import pytest
import redis

from tests.rig.servers import PASSWORD, USER, free_port, redis_server
from tests.rig.service import Service, headcount
from tests.rig.waiting import eventually


def ids_in(frames):
    return {head["track"] for frame in frames for head in frame["heads"]} - {None}


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_cameras_survive_and_no_number_repeats(tmp_path, mediamtx, sample_clip, ending):
    with mediamtx.publishing("locked-walkers", sample_clip) as url:
        with Service(tmp_path) as service:
            service.add(
                "gate", url, username=USER, password=PASSWORD, name="North gate", max_side=512
            )
            service.add("gone", url)
            service.http.delete("/v1/cameras/gone")
            before = service.frames("gate", 10)
            getattr(service.process, ending)()
            assert service.process.wait(20) == (0 if ending == "terminate" else -9)
        with Service(tmp_path) as service:
            (camera,) = service.http.get("/v1/cameras").json()["items"]
            assert (camera["id"], camera["name"]) == ("gate", "North gate")
            after = service.frames("gate", 10)
    assert after[0]["frame"] > before[-1]["frame"]
    assert (after[0]["frame"] < 100) == (ending == "terminate")
    assert min(ids_in(after)) > max(ids_in(before))


def test_a_camera_added_again_goes_on_counting(service, mediamtx):
    service.add("again", mediamtx.url("small"))
    last = service.frames("again", 3)[-1]["frame"]
    service.http.delete("/v1/cameras/again")
    service.add("again", mediamtx.url("small"))
    assert service.frames("again")[0]["frame"] > last


def test_counting_goes_on_without_redis_and_publishing_resumes(tmp_path, mediamtx):
    port = free_port()
    flags = "--redis-url", f"redis://127.0.0.1:{port}", "--redis-prefix", "shop"
    with Service(tmp_path, *flags) as service:
        service.add("till", mediamtx.url("small"))
        service.frames("till", 2)
        assert service.metric("headcount_redis_up") == 0
        assert service.metric("headcount_redis_dropped_total") > 0
        with redis_server(tmp_path, port) as url, redis.Redis.from_url(url) as client:
            latest = eventually(lambda: client.get("shop:camera:till:latest"))
            assert json.loads(latest)["camera"] == "till"
            eventually(lambda: service.metric("headcount_redis_up"))


def test_a_second_process_on_the_same_folder_or_port_is_refused(tmp_path):
    with Service(tmp_path) as service:
        same_folder = headcount("serve", "--port", 0, "--data-dir", tmp_path / "data")
        port = service.address.split(":")[1]
        same_port = headcount("serve", "--port", port, "--data-dir", tmp_path / "other")
    assert (same_folder.returncode, same_port.returncode) == (1, 1)
    assert "in use by another headcount" in same_folder.stderr
    assert "Address already in use" in same_port.stderr


def test_an_open_event_stream_ends_cleanly_when_the_service_stops(tmp_path, mediamtx):
    with Service(tmp_path) as service:
        service.add("cam", mediamtx.url("small"))
        with service.http.stream("GET", "/v1/cameras/cam/stream") as reply:
            lines = reply.iter_lines()
            next(lines)
            service.process.terminate()
            list(lines)
        assert service.process.wait(20) == 0
        assert "ERROR" not in service.log()
