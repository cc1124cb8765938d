from urllib.parse import quote

import pytest
import redis

from tests.rig.faulty import PASSWORD, USER, Relay
from tests.rig.servers import free_port
from tests.rig.service import headcount
from tests.rig.waiting import eventually

SECRET = "hunter2"


def logged_in(url, user, password):
    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@")


@pytest.fixture(params=["Basic", "Digest"])
def locked_url(request, mediamtx):
    with Relay(mediamtx.ports["rtsp"], login=request.param) as relay:
        yield relay.url


def test_an_awkward_password_connects_from_its_field_and_from_the_url(service, locked_url):
    service.add("field", locked_url, username=USER, password=PASSWORD)
    service.add("inline", logged_in(locked_url, USER, PASSWORD))
    service.add("twice", locked_url, username=USER, password=quote(PASSWORD, safe=""))
    assert service.frames("field")
    assert service.frames("inline")
    assert "password" in service.wait_for("twice", "offline")["error"]


def test_no_failure_shows_a_secret(service, mediamtx, redis_url):
    closed = f"127.0.0.1:{free_port()}"
    failing = [
        {"url": mediamtx.url("locked"), "username": "admin", "password": SECRET},
        {"url": logged_in(mediamtx.url("locked"), "admin", SECRET)},
        {"url": f"rtsp://admin:{SECRET}@{closed}/live"},
        {"url": f"rtsp://{closed}/user=admin_password={SECRET}_channel=1.sdp"},
        {"url": f"rtsp://{closed}/12/{SECRET}@host/live"},
        {"url": f"rtmp://{closed}/live?user=admin&pass={SECRET}"},
        {"url": f"http://{closed}/video.cgi?password={SECRET}"},
    ]
    refused = [
        {"url": f"rtps://admin:{SECRET}@{closed}/live"},
        {"url": f"rtsp:/admin:{SECRET}@{closed}/live"},
        {"url": f"admin:{SECRET}@{closed}/live"},
        {"url": f"rtsp://admin:{SECRET}/x@{closed}/live"},
        {"url": f"rtsp://admin:{SECRET}@{closed}/live", "fps": "fast"},
        {"url": f"rtsp://{closed}/live", "password": [SECRET]},
        {"url": f"rtsp://{closed}/live", "password": SECRET * 25},
        {"url": f"rtsp://{closed}/live", "pasword": SECRET},
        {"password": SECRET},
    ]
    said = []
    for index, settings in enumerate(failing):
        said += [
            service.add(f"secret{index}", **settings),
            service.wait_for(f"secret{index}", "offline"),
        ]
        said.append(service.http.get(f"/v1/cameras/secret{index}/heads").text)
        said.append(service.http.patch(f"/v1/cameras/secret{index}", json={"fps": -1}).text)
    for settings in refused:
        reply = service.http.post("/v1/cameras", json={"id": "refused", **settings})
        assert reply.status_code == 422
        said.append(reply.text)
    said.append(service.http.post("/v1/cameras", content=f'{{"password": "{SECRET}"').text)

    last = f"secret{len(failing) - 1}"
    with redis.Redis.from_url(redis_url) as client:
        eventually(lambda: last in str(client.xrange("headcount:events")) and last in service.log())
        said += [client.xrange("headcount:events"), service.log()]
    said += [service.http.get(route).text for route in ("/v1/cameras", "/metrics")]
    assert SECRET not in str(said)


@pytest.mark.parametrize("start", ["rtsp://admin:", "rtps://admin:", "rtsp:/admin:", "admin:"])
def test_analyze_shows_no_secret(start):
    run = headcount("analyze", f"{start}{SECRET}@127.0.0.1:{free_port()}/live")
    assert run.returncode == 1
    assert run.stderr.startswith("error: ")
    assert SECRET not in run.stdout + run.stderr
