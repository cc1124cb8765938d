import shutil

import cv2
import numpy as np
import pytest

from tests.rig import media
from tests.rig.faulty import mjpeg_camera, web_folder
from tests.rig.site import Site


def interval_s(frames):
    return np.median(np.diff([frame["pts"] for frame in frames]))


@pytest.mark.parametrize(
    ("scheme", "path", "transport"),
    [
        ("rtsp", "small", "tcp"),
        ("rtsp", "small", "udp"),
        ("rtsps", "small", "tcp"),
        ("rtsps", "small", "udp"),
        ("rtmp", "small", "tcp"),
        ("http", "small/index.m3u8", "tcp"),
    ],
)
def test_each_protocol_gives_five_frames_a_second(service, mediamtx, scheme, path, transport):
    service.add("cam", mediamtx.url(path, scheme), transport=transport, tls_verify=False)
    frames = service.frames("cam", 12)[3:]
    assert interval_s(frames) == pytest.approx(0.2, abs=0.01)
    assert (frames[0]["width"], frames[0]["height"]) == (256, 192)


def test_a_file_over_http_plays_at_its_own_speed(service, small_clip):
    with web_folder(small_clip.parent) as port:
        service.add("cam", f"http://127.0.0.1:{port}/{small_clip.name}")
        assert interval_s(service.frames("cam", 8)) == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(("sent_fps", "kept_fps"), [(10, 5), (2, 2)])
def test_mjpeg_is_sampled_by_arrival_and_not_by_its_declared_25_fps(service, sent_fps, kept_fps):
    jpeg = cv2.imencode(".jpg", media.sample_at_25_fps(1, (256, 192))[0])[1].tobytes()
    with mjpeg_camera(jpeg, sent_fps) as port:
        service.add("cam", f"http://127.0.0.1:{port}/video")
        assert interval_s(service.frames("cam", 10)[4:]) == pytest.approx(1 / kept_fps, rel=0.15)


def test_a_slow_rtsp_camera_gets_no_invented_frames(service, mediamtx, tmp_path):
    pictures = media.sample_at_25_fps(1, (256, 192))[:8]
    slow = media.write_video(
        tmp_path / "slow.mp4", pictures, times_s=[n / 2 for n in range(8)], options={"g": "2"}
    )
    with mediamtx.publishing("slow", slow) as url:
        service.add("cam", url)
        assert interval_s(service.frames("cam", 7)) == pytest.approx(0.5, abs=0.01)


def test_a_stream_that_changes_size_goes_on(service, mediamtx, tmp_path):
    clips = [
        media.write_video(tmp_path / f"{size[0]}.ts", media.sample_at_25_fps(2, size))
        for size in [(384, 288), (256, 192)]
    ]
    with mediamtx.publishing("resized", *clips) as url:
        service.add("cam", url)
        frames = service.frames("cam", 25)
    assert {(frame["width"], frame["height"]) for frame in frames} == {(384, 288), (256, 192)}
    assert service.metric("headcount_frames_dropped_total", camera="cam", reason="error") == 0


def test_certificates_of_a_trusted_authority_are_accepted(service, mediamtx):
    port = mediamtx.ports["rtsps"]
    service.add("trusted", f"rtsps://localhost:{port}/small")
    service.wait_for("trusted", "online")


def test_an_untrusted_certificate_is_refused_until_the_user_trusts_it(mediamtx, model, tmp_path):
    camera = {"url": f"rtsps://localhost:{mediamtx.ports['rtsps']}/small"}
    with Site(tmp_path).running(model) as service:
        assert service.http.post("/v1/probe", json=camera).json()["untrusted"]
        service.add("cam", **camera)
        assert "TLS certificate is not trusted" in service.wait_for("cam", "offline")["error"]
        service.http.patch("/v1/cameras/cam", json={"tls_verify": False})
        service.wait_for("cam", "online")


def test_a_playlist_cannot_name_a_local_file(service, tmp_path):
    local = media.write_video(tmp_path / "private.ts", media.sample_at_25_fps(1, (256, 192)))
    (tmp_path / "web").mkdir()
    shutil.copy(local, tmp_path / "web" / "public.ts")
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "web" / "good.m3u8").write_text(playlist.format("public.ts"))
    (tmp_path / "web" / "bad.m3u8").write_text(playlist.format(f"file:{local}"))
    with web_folder(tmp_path / "web") as port:
        for name in ("good", "bad"):
            service.add(name, f"http://127.0.0.1:{port}/{name}.m3u8")
        assert service.frames("good")
        service.wait_for("bad", "offline")
        assert service.metric("headcount_frames_total", camera="bad") == 0
