"""Cameras that are read over HTTP."""

import itertools
import time

import av
import cv2
import numpy as np
import pytest
import trustme
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from headcount.ingest import downloads
from headcount.ingest.recordings import open_recording
from headcount.settings.camera import SourceSettings
from tests.rig import media
from tests.rig.faulty import PASSWORD, USER
from tests.rig.servers import free_port
from tests.rig.web_camera import read_camera, web_camera

pytestmark = pytest.mark.slow

SIGNED = '?sig=a%2fb%2B+c==&acl=/*|{"x"}^<1>&rate=100%&back=http://a[0]@b/~'


def encoded(suffix, level=90):
    return cv2.imencode(suffix, np.full((48, 64, 3), level, np.uint8))[1].tobytes()


def playlist(*lines):
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *lines, "#EXT-X-ENDLIST\n"]).encode()


def frames_of(url, **settings):
    with open_recording(url, SourceSettings(**settings), 5, pytest.fail) as recording:
        return [decoded.render() for decoded in recording.frames]


@pytest.fixture(scope="module")
def segment(tmp_path_factory):
    path = tmp_path_factory.mktemp("hls") / "a.ts"
    return media.write_video(path, media.sample_at_25_fps(1, (64, 48))).read_bytes()


@pytest.mark.parametrize(
    ("suffix", "content_type"),
    [
        (".jpg", "image/jpeg"),
        (".jpg", "multipart/x-mixed-replace"),
        (".png", "text/html"),
        (".png", "image/jpeg"),
    ],
)
def test_a_url_of_one_picture_is_polled_at_fps(suffix, content_type):
    levels = itertools.count(0, 20)

    def snapshot(request):
        request.reply(200, encoded(suffix, next(levels)), Content_Type=content_type)

    with web_camera({"/snap.jpg": snapshot}) as camera:
        frames = read_camera(f"{camera.url}/snap.jpg", 5, fps=10)
    assert [each.render().mean() for each in frames] == pytest.approx([0, 20, 40, 60, 80], abs=2)
    assert np.diff([each.pts_s for each in frames]).min() > 0.099
    assert frames[-1].arrival_s == pytest.approx(time.time(), abs=30)


def test_polling_outlasts_one_bad_reply_and_reports_two():
    replies = iter([(200, encoded(".jpg")), (200, b"<html>busy")] * 2 + [(503, b"")] * 9)
    with web_camera({"/": lambda request: request.reply(*next(replies))}) as camera:
        assert "error of its own (503)" in read_camera(camera.url, 3, fps=20)
    assert len(camera.asked) == 5


def test_a_polled_camera_counts_in_the_service_as_it_is_turned(service):
    picture = np.rot90(media.sample_frames(1)[0])
    with web_camera({"/": cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()}) as camera:
        settings = {"url": camera.url, "rotate": 90, "fps": 2}
        probed = service.http.post("/v1/probe", json=settings).json()
        assert (probed["ok"], probed["width"], probed["height"]) == (True, 768, 576)
        service.add("cam", **settings)
        assert min(result["count"] for result in service.frames("cam", 3)) >= 2
        snapshot = service.http.get("/v1/cameras/cam/snapshot.jpg").content
    shown = cv2.imdecode(np.frombuffer(snapshot, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert cv2.absdiff(shown, media.sample_frames(1)[0]).mean() < 5


@pytest.mark.parametrize("login", ["Basic", "MD5", "SHA-256"])
def test_each_kind_of_login_connects(login):
    with web_camera({"/": encoded(".jpg")}, login=login) as camera:
        assert len(read_camera(camera.url, 3, username=USER, password=PASSWORD, fps=20)) == 3
        assert "wrong username or password" in read_camera(camera.url, username=USER, password="x")


def test_a_login_is_not_given_to_a_host_that_the_camera_redirects_to():
    with web_camera({"/": encoded(".jpg")}, login="Basic") as other:
        elsewhere = other.url.replace("127.0.0.1", "localhost")
        with web_camera({"/": elsewhere}, login="Basic") as camera:
            assert "401" in read_camera(camera.url, username=USER, password=PASSWORD)
    assert other.asked == [("/", "")]


def test_a_signed_query_is_sent_as_given_also_in_redirects_and_playlists(segment):
    pages = {
        f"/live{SIGNED}": f"/hls/list{SIGNED}",
        f"/hls/list{SIGNED}": playlist("#EXTINF:1,", f"a.ts{SIGNED}"),
        f"/hls/a.ts{SIGNED}": segment,
    }
    with web_camera(pages) as camera:
        assert len(frames_of(f"{camera.url}/live{SIGNED}")) == 25


def test_tls_verify_covers_the_segments_of_hls(segment, tmp_path, monkeypatch):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    pages = {"/a.ts": segment, "/own": playlist("#EXTINF:1,", "a.ts")}
    with (
        web_camera(pages, certificate=trusted.issue_cert("127.0.0.1")) as camera,
        web_camera(pages, certificate=trustme.CA().issue_cert("127.0.0.1")) as untrusted,
    ):
        pages["/other"] = playlist("#EXTINF:1,", f"{untrusted.url}/a.ts")
        assert len(frames_of(f"{camera.url}/own", tls_verify=True)) == 25
        assert "not trusted" in read_camera(f"{camera.url}/other", tls_verify=True)
        assert not untrusted.asked
        assert len(frames_of(f"{camera.url}/other", tls_verify=False)) == 25


def test_hls_may_be_encrypted_or_in_ranges_of_one_file(segment):
    key, padding = bytes(range(16)), 16 - len(segment) % 16
    encryptor = Cipher(algorithms.AES128(key), modes.CBC(bytes(16))).encryptor()
    pages = {
        "/key": key,
        "/locked.ts": encryptor.update(segment + bytes([padding] * padding)),
        "/locked": playlist('#EXT-X-KEY:METHOD=AES-128,URI="key"', "#EXTINF:1,", "locked.ts"),
        "/all.ts": bytes(500) + segment * 2,
        "/ranged": playlist("#EXTINF:1,", f"#EXT-X-BYTERANGE:{len(segment)}@500", "all.ts"),
        "/plain.ts": segment,
    }
    with web_camera(pages) as camera:
        plain = frames_of(f"{camera.url}/plain.ts")
        for name in ("locked", "ranged"):
            assert np.array_equal(frames_of(f"{camera.url}/{name}"), plain)


def test_a_file_with_its_index_at_the_end_is_read_by_ranges(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(20, 192, 256, 3), dtype=np.uint8)
    path = media.write_video(tmp_path / "late.mov", noise, options={"crf": "1"})
    with web_camera({"/late.mov": path.read_bytes()}) as camera, av.open(path) as local:
        wanted = [frame.to_ndarray(format="rgb24") for frame in local.decode(video=0)]
        assert np.abs(np.subtract(frames_of(f"{camera.url}/late.mov"), wanted, dtype=int)).max() < 9
    assert len(camera.asked) > 1


def test_a_stream_of_nothing_but_padding_is_given_up(segment, monkeypatch):
    def endless(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + segment)
        while True:
            request.wfile.write((b"\x47\x1f\xff\x10" + bytes(184)) * 50)
            time.sleep(0.01)

    monkeypatch.setattr(downloads, "PACKET_TIMEOUT_S", 1)
    with web_camera({"/": endless}) as camera:
        assert read_camera(camera.url, 100) == "the stream ended"


def test_a_failure_is_named():
    pages = {"/page": b"<html>Sign in</html>" * 20, "/loop": "/loop", "/file": "file:///a.mp4"}
    with web_camera(pages) as camera:
        causes = {
            f"http://127.0.0.1:{free_port()}": "connection refused",
            f"{camera.url}/absent": "not found (404)",
            f"{camera.url}/page": "not a video stream",
            f"{camera.url}/loop": "redirects in a circle",
            f"{camera.url}/file": "not an HTTP address",
            camera.url.replace("http", "https"): "TLS handshake failed",
        }
        for url, cause in causes.items():
            assert cause in read_camera(url)
