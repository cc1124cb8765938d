import socket

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import headcount
from headcount_models.data.labels import IMAGE_SUFFIXES
from tests.rig import media


def locate(service, content, name="upload.bin"):
    return service.http.post("/v1/locate", files={"file": (name, content)})


def test_an_upload_gives_what_analyze_gives(service, small_clip, tmp_path):
    image = media.write_image(tmp_path / "square.jpg", media.sample_frames(1)[0])
    assert next(headcount.analyze(image))["count"] >= 2
    for path in (image, small_clip):
        reply = locate(service, path.read_bytes(), path.name)
        assert reply.json() == {"items": list(headcount.analyze(path)), "warnings": []}


def test_a_clip_cut_short_gives_its_frames_and_a_warning(service, small_clip):
    content = small_clip.read_bytes()
    reply = locate(service, content[: len(content) // 2]).json()
    assert 5 < len(reply["items"]) < 15
    assert "cut short" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"plain words\n" * 99, "not a video")],
    ids=["empty", "text"],
)
def test_what_is_no_picture_gets_a_422(service, content, cause):
    reply = locate(service, content, "notes.txt")
    (problem,) = reply.json()["detail"]
    assert (reply.status_code, problem["loc"]) == (422, ["body", "file"])
    assert cause in problem["msg"]


def test_a_missing_file_field_is_named(service):
    reply = service.http.post("/v1/locate", files={"image": ("a.jpg", b"x")})
    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", "file"])


def test_an_upload_cannot_name_a_local_file(service, small_clip):
    header = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,"
    playlists = {
        "list.m3u8": f"{header}\n{small_clip}\n#EXT-X-ENDLIST\n",
        "list.ffconcat": f"ffconcat version 1.0\nfile {small_clip}\n",
    }
    for name, text in playlists.items():
        assert locate(service, text.encode(), name).status_code == 422


def test_an_oversized_upload_is_refused_before_it_is_sent(service):
    host, port = service.address.split(":")
    with socket.create_connection((host, int(port)), 10) as connection:
        connection.sendall(
            b"POST /v1/locate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 70000000\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        )
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_an_oversized_upload_of_undeclared_length_is_refused(service):
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    chunks = iter([head, *[bytes(1 << 20)] * 65])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    reply = service.http.post("/v1/locate", content=chunks, headers=headers)
    assert (reply.status_code, reply.json()["detail"]) == (
        413,
        "file: is over the size limit of 64 MB",
    )


@pytest.mark.parametrize("name", ["vast.png", "vast.jpg"])
def test_too_many_pixels_are_refused(service, tmp_path, name):
    path = media.write_image(tmp_path / name, np.zeros((9000, 9000, 1), np.uint8))
    reply = locate(service, path.read_bytes())
    assert reply.status_code == 413
    assert "64 million pixels" in reply.json()["detail"]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_a_picture_too_large_for_the_decoder_to_look_at_is_refused_as_such(service, suffix):
    reply = locate(service, media.claiming_size(suffix, 30_000, 30_000))
    assert reply.status_code == 413
    assert "30000×30000 is over the limit of 64 million pixels" in reply.json()["detail"]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, pictures = tmp_path_factory.mktemp("originals"), media.sample_at_25_fps(1, (64, 48))
    codecs = {"mp4": "libx264", "ts": "libx264", "h264": "libx264", "mkv": "ffv1", "avi": "mpeg4"}
    paths = [
        *(media.write_video(folder / f"a.{s}", pictures[:14], codec=c) for s, c in codecs.items()),
        *(media.write_image(folder / f"a{suffix}", pictures[0]) for suffix in IMAGE_SUFFIXES[:7]),
    ]
    return [path.read_bytes() for path in paths] + [media.with_profile(paths[7].read_bytes())]


def test_each_damaged_upload_is_answered_while_a_camera_keeps_counting(
    service, mediamtx, originals
):
    service.add("cam", mediamtx.url("small"), max_side=64)
    service.frames("cam")
    statuses = set()

    @hypothesis.settings(max_examples=120)
    @given(st.sampled_from(range(len(originals))), st.integers(0, 2**32), st.integers(0, 30))
    def upload(which, seed, wrong_bytes):
        content, rng = np.frombuffer(originals[which], np.uint8).copy(), np.random.default_rng(seed)
        # Headers, where damage does the most harm, come first.
        places = (len(content) * rng.random(wrong_bytes) ** 3).astype(int)
        content[places] = rng.integers(256, size=wrong_bytes)
        kept = rng.choice([len(content), rng.integers(len(content))])
        reply = locate(service, content[:kept].tobytes())
        statuses.add(reply.status_code)
        assert reply.json()["items" if reply.status_code == 200 else "detail"]
        assert service.camera("cam")["status"] == "online"

    before = service.metric("headcount_frames_total", camera="cam")
    upload()
    assert {200, 422} <= statuses <= {200, 413, 422}
    assert service.metric("headcount_frames_total", camera="cam") > before
    assert service.frames("cam")


@pytest.mark.parametrize(
    ("name", "fps", "frames"),
    [("long.ts", 1, 40), ("long.h264", 25, 800), ("dense.mp4", 240, 2000)],
)
def test_too_long_a_clip_is_refused(service, tmp_path, name, fps, frames):
    path = media.write_video(tmp_path / name, [np.zeros((16, 16, 3), np.uint8)] * frames, fps=fps)
    reply = locate(service, path.read_bytes())
    assert reply.status_code == 413
    assert "length limit of 30 s" in reply.json()["detail"]
