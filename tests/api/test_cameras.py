import json

import pytest

from tests.rig.faulty import PASSWORD, USER, Relay
from tests.rig.servers import free_port
from tests.rig.service import Service

URL = f"rtsp://127.0.0.1:{free_port()}/live"
TRIANGLE = [[0, 0], [1, 0], [1, 1]]


def test_a_camera_is_added_listed_changed_and_deleted(service):
    added = service.add("gate", URL, name="Gate <1>")
    assert (added["url"], added["fps"], added["max_side"]) == (URL, 5, None)
    assert service.http.post("/v1/cameras", json={"id": "gate", "url": URL}).status_code == 409
    assert [each["id"] for each in service.http.get("/v1/cameras").json()["items"]] == ["gate"]

    changed = service.http.patch("/v1/cameras/gate", json={"fps": 2}).json()
    assert (changed["fps"], changed["name"]) == (2, "Gate <1>")
    cleared = service.http.patch("/v1/cameras/gate", json={"fps": None, "name": None}).json()
    assert (cleared["fps"], cleared["name"]) == (5, None)

    assert service.http.delete("/v1/cameras/gate").status_code == 204
    for route in ("", "/heads", "/frames", "/stream", "/snapshot.jpg"):
        assert service.http.get(f"/v1/cameras/gate{route}").status_code == 404
    assert service.http.delete("/v1/cameras/gate").status_code == 404
    assert service.http.patch("/v1/cameras/gate", json={}).status_code == 404


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("id", ""),
        ("id", "a/b"),
        ("id", "gate\n"),
        ("url", "file:///clip.mp4"),
        ("url", "clip.mp4"),
        ("url", "concat:a.ts|b.ts"),
        ("url", "rtsp://"),
        ("url", "rtsp://127.0.0.1:99999/live"),
        ("url", "rtsp://127.0.0.1/live\r\nX: y"),
        ("url", 7),
        ("name", "n" * 201),
        ("name", "\ud800"),
        ("fps", -1),
        ("fps", True),
        ("fps", float("nan")),
        ("max_side", 10),
        ("threshold", 1),
        ("crop", [0.5, 0, 0.5, 1]),
        ("crop", [0, 0, 640, 480]),
        ("transport", "pigeon"),
        ("zones", [{"id": "a", "points": TRIANGLE[:2]}]),
        ("zones", [{"id": "a", "points": TRIANGLE}] * 2),
        ("lines", [{"id": "a", "points": [[0.5, 0.5]] * 2}]),
        ("colour", "red"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_settings_get_a_422_that_names_the_field_and_change_nothing(service, field, value):
    before = service.add("kept", URL)
    for method, route, body in [
        ("POST", "/v1/cameras", {"id": "new", "url": URL, field: value}),
        ("PATCH", "/v1/cameras/kept", {field: value}),
    ]:
        headers = {"Content-Type": "application/json"}
        reply = service.http.request(method, route, content=json.dumps(body), headers=headers)
        assert reply.status_code == 422
        assert reply.json()["detail"][0]["loc"][:2] == ["body", field]
    (after,) = service.http.get("/v1/cameras").json()["items"]
    assert after | {"status": "", "error": ""} == before | {"status": "", "error": ""}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b"{", 422),
        (b"[]", 422),
        (b"\xff", 400),
        (b"[" * 100_000, 400),
        (b" " * (2 << 20), 413),
    ],
    ids=["empty", "cut", "list", "binary", "nested", "huge"],
)
def test_a_bad_body_gets_a_4xx(service, body, status):
    reply = service.http.post(
        "/v1/cameras", content=body, headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == status
    assert "body" in reply.text


def test_a_camera_sent_back_as_it_came_keeps_its_secrets_and_its_connection(service, mediamtx):
    with Relay(mediamtx.ports["rtsp"], login="Digest") as relay:
        service.add("cam", f"{relay.url}?token=abc", username=USER, password=PASSWORD)
        shown = service.wait_for("cam", "online")
        assert shown["url"] == f"{relay.url}?***"
        zones = [{"id": "hall", "points": TRIANGLE}]
        assert service.http.patch("/v1/cameras/cam", json=shown | {"zones": zones}).is_success
        assert "hall" in service.frames("cam")[0]["zones"]
        assert relay.connections == 1

        service.http.patch("/v1/cameras/cam", json={"password": "wrong"})
        assert "password" in service.wait_for("cam", "offline")["error"]


def test_cameras_of_the_config_file_run_and_are_read_only(tmp_path, small_clip):
    config = tmp_path / "headcount.yaml"
    config.write_text(f"cameras:\n  - id: film\n    url: {small_clip}\n")
    with Service(tmp_path, "--config", config) as service:
        times = [frame["pts"] for frame in service.frames("film", 23)]
        assert times == sorted(set(times))
        assert times[-1] > 4, "the file is played again"
        assert service.camera("film")["read_only"]
        assert service.http.patch("/v1/cameras/film", json={"fps": 1}).status_code == 409
        assert service.http.delete("/v1/cameras/film").status_code == 409


def test_crop_and_max_side_change_without_a_new_connection(service, mediamtx, sample_clip):
    def heads_after(**changes):
        assert service.http.patch("/v1/cameras/cam", json=changes).json()["status"] == "online"
        return [head["x"] for each in service.frames("cam", 2) for head in each["heads"]]

    with mediamtx.publishing("framed", sample_clip), Relay(mediamtx.ports["rtsp"]) as relay:
        service.add("cam", relay.url.replace("small", "framed"))
        service.frames("cam")
        assert max(heads_after(crop=[0, 0, 0.5, 1])) <= 384
        assert min(heads_after(crop=[0.5, 0, 1, 1])) >= 384
        assert not heads_after(max_side=64)
        assert relay.connections == 1
    reply = service.http.get("/v1/cameras/cam/snapshot.jpg?frame=3&annotate=true")
    assert reply.headers["X-Headcount-Unknown-Parameters"] == "frame"
