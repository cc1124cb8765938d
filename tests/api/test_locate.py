import socket

import numpy as np
import pytest

import headcount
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


@pytest.mark.parametrize(
    ("name", "fps", "frames"),
    [("long.ts", 1, 40), ("long.h264", 25, 800), ("dense.mp4", 240, 2000)],
)
def test_too_long_a_clip_is_refused(service, tmp_path, name, fps, frames):
    path = media.write_video(tmp_path / name, [np.zeros((16, 16, 3), np.uint8)] * frames, fps=fps)
    reply = locate(service, path.read_bytes())
    assert reply.status_code == 413
    assert "length limit of 30 s" in reply.json()["detail"]
