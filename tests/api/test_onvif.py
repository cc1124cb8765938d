"""Finding a camera's streams, with a mock of ONVIF in front of a real RTSP server."""

import os
import socket
from datetime import timedelta

import cv2
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from headcount.placement.streams import suggested
from tests.rig import faulty, media
from tests.rig.fleet import Fleet
from tests.rig.onvif_camera import DEVICE, Profile, onvif_camera
from tests.rig.painted import scene, square_finder
from tests.rig.servers import PASSWORD, USER
from tests.rig.site import Site
from tests.rig.web_camera import web_camera

LOGIN = {"username": USER, "password": PASSWORD}
SIZES = {"main": (640, 480), "sub": (320, 240), "tiny": (160, 120)}


@pytest.fixture(scope="module")
def streams(mediamtx, tmp_path_factory):
    """They need the login. Heads are 40, 20 and 10 pixels across."""
    folder, picture = tmp_path_factory.mktemp("onvif"), scene((80, 60), (200, 160), head_px=20)

    def clip(name):
        frames = [cv2.resize(picture, SIZES[name], interpolation=cv2.INTER_NEAREST)] * 5
        return media.write_video(folder / f"{name}.mp4", frames, fps=5)

    with (
        mediamtx.publishing("locked-main", clip("main")) as main,
        mediamtx.publishing("locked-sub", clip("sub")) as sub,
        mediamtx.publishing("locked-tiny", clip("tiny")) as tiny,
    ):
        yield [
            Profile(name, url, SIZES[name])
            for name, url in zip(SIZES, (main, sub, tiny), strict=True)
        ]


@pytest.fixture(scope="module")
def single(model, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    with site.running(square_finder(model), allowed_hosts="127.0.0.0/8") as service:
        yield service


@pytest.fixture
def decoy(mediamtx):
    """Another loopback address, which nothing may connect to."""
    with socket.create_server(("127.0.0.2", mediamtx.ports["rtsp"])) as listener:
        listener.setblocking(False)
        yield "{}:{}".format(*listener.getsockname())
        with pytest.raises(BlockingIOError):
            listener.accept()


def find(service, host, **more):
    return service.http.post("/v1/onvif", json={"host": host, **LOGIN, **more})


def test_a_camera_with_a_wrong_clock_and_address_gives_streams_that_count(
    single, streams, decoy, monkeypatch
):
    monkeypatch.setenv("http_proxy", f"http://{decoy}")
    astray = [
        each._replace(uri=each.uri.replace("127.0.0.1", "me:hunter2@127.0.0.2")) for each in streams
    ]
    with onvif_camera(astray, clock_ahead=timedelta(days=-9000), claimed=decoy) as camera:
        found = find(single, camera.host).json()["items"]
    assert [(s["name"], s["url"], (s["width"], s["height"])) for s in found] == [
        s[:3] for s in streams
    ]
    assert [each["head_px"] for each in found] == pytest.approx([40, 20, 10], rel=0.1)
    assert [each["suggested"] for each in found] == [False, True, False]
    assert os.environ["http_proxy"] == f"http://{decoy}"
    single.add("gate", found[1]["url"], **LOGIN)
    assert single.frames("gate", 3)[-1]["count"] == 2
    single.http.delete("/v1/cameras/gate")


def test_only_a_stream_that_plays_and_shows_the_first_scene_is_suggested(single, streams):
    main, sub, _ = streams
    dead, off = sub._replace(uri=f"{sub.uri}-gone"), sub._replace(name="off", uri=None)
    profiles = [main._replace(size=(1, 1)), dead, off, sub._replace(name="yard", source="second")]
    with onvif_camera(profiles) as camera:
        main, dead, yard = find(single, f" {camera.url}/doc/page/login.asp?1 ").json()["items"]
    assert (main["suggested"], main["width"]) == (True, 640)
    assert "404" in dead["error"]
    assert (yard["width"], yard["head_px"], yard["suggested"]) == (320, None, False)


def test_a_login_is_proved_in_either_way_and_never_sent_as_it_is(single, streams, mediamtx, caplog):
    with onvif_camera(streams) as camera:
        for wrong in ({"password": "hunter2"}, {"username": None, "password": None}):
            assert "(401)" in find(single, camera.host, **wrong).json()["error"]
    unlocked = [Profile("small", mediamtx.url("small"), (256, 192))]
    with onvif_camera(unlocked, login="MD5") as camera:
        assert find(single, camera.host, password=faulty.PASSWORD).json()["items"][0]["suggested"]
        assert "(401)" in find(single, camera.host, password="hunter2").json()["error"]
    with onvif_camera(unlocked, login="Basic") as camera:
        assert "(401)" in find(single, camera.host, password=faulty.PASSWORD).json()["error"]
        assert not any(credentials for _, credentials in camera.asked)
    assert "hunter2" not in caplog.text


def test_a_certificate_is_checked_unless_the_user_trusts_it(single, streams):
    with onvif_camera(streams[2:], certificate=trustme.CA().issue_cert("127.0.0.1")) as camera:
        assert find(single, camera.url).json()["untrusted"]
        assert not camera.asked
        assert find(single, camera.url, tls_verify=False).json()["ok"]


def test_what_is_no_onvif_camera_gets_a_cause(single, decoy):
    causes = {
        None: "does not answer as ONVIF",
        b"": "does not answer as ONVIF",
        b"<html><body>Sign in</body></html>": "does not answer as ONVIF",
        b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>': "does not answer as ONVIF",
        b" " * 3_000_000: "too long",
        f"http://{decoy}{DEVICE}": "redirects",
    }
    for page, cause in causes.items():
        with web_camera({DEVICE: page}) as server:
            assert cause in find(single, server.url).json()["error"]
    with onvif_camera([]) as camera:
        assert "no RTSP stream" in find(single, camera.host).json()["error"]


def test_a_host_that_is_mistyped_or_not_allowed_is_not_asked(single):
    with onvif_camera([]) as camera:
        by_name = camera.host.replace("127.0.0.1", "localhost")
        for host in (
            by_name,
            "",
            f"me:hunter2@{camera.host}",
            f"rtsp://{camera.host}",
            "127.0.0.1:x",
        ):
            reply = find(single, host)
            assert reply.json()["detail"][0]["loc"] == ["body", "host"]
            assert "hunter2" not in reply.text
        assert not camera.asked


def test_a_fleets_worker_asks_the_camera(streams, tmp_path):
    with (
        Fleet(tmp_path, flags=("--allowed-hosts", "127.0.0.1")) as fleet,
        onvif_camera(streams) as camera,
    ):
        fleet.start(apis=1, workers=1)
        assert find(fleet.api, camera.host.replace("127.0.0.1", "localhost")).status_code == 422
        found = find(fleet.api, camera.host).json()["items"]
    assert [each["width"] for each in found] == [640, 320, 160]


@pytest.mark.parametrize(("head_px", "width"), [(200, 640), (60, 1280), (20, 1280), (None, 1280)])
def test_a_stream_larger_than_the_model_gets_is_never_suggested(head_px, width):
    assert suggested([(3840, 2160), (640, 360), (1920, 1080), (1280, 720)], head_px)[0] == width


@given(st.lists(st.tuples(*[st.integers(16, 8000)] * 2), min_size=1, max_size=4), st.floats(2, 500))
def test_larger_heads_never_need_a_larger_stream(sizes, head_px):
    small, large, unknown = (suggested(sizes, each) for each in (head_px, 2 * head_px, None))
    assert large[0] * large[1] <= small[0] * small[1] <= unknown[0] * unknown[1]
