"""Either API process answers for a camera that a worker holds."""

import json
import re

import httpx
import pytest
import redis

from tests.rig.fleet import TOKEN, Fleet
from tests.rig.fleet_faults import deaf_client, streamed
from tests.rig.receiver import receiver
from tests.rig.servers import PASSWORD, USER
from tests.rig.waiting import eventually

READER = {"Authorization": "Bearer only-reads"}
NOWHERE = "rtsp://127.0.0.1:1/live"


@pytest.fixture(scope="module")
def webhook():
    with receiver() as url_and_posts:
        yield url_and_posts


@pytest.fixture(scope="module")
def _running(tmp_path_factory, webhook):
    flags = "--capacity", "2", "--allowed-hosts", "127.0.0.1", "--log-format", "json"
    flags += "--max-cameras", "6", "--max-streams", "3", "--max-upload-mb", "1"
    flags += "--pictures-dir", tmp_path_factory.mktemp("pictures")
    env = {"HEADCOUNT_READ_TOKEN": "only-reads", "HEADCOUNT_WEBHOOK_URL": webhook[0]}
    with Fleet(tmp_path_factory.mktemp("fleet"), flags=flags, env=env) as fleet:
        fleet.start(apis=2, workers=2)
        yield fleet


@pytest.fixture
def fleet(_running):
    yield _running
    http = _running.api.http
    for kind in ("cameras", "areas"):
        for each in http.get(f"/v1/{kind}").json()["items"]:
            http.delete(f"/v1/{kind}/{each['id']}")
    eventually(lambda: not any(w.metric("headcount_worker_cameras") for w in _running.workers))
    assert "Traceback" not in _running.logs()


def test_results_pictures_and_streams_come_from_any_api(fleet, mediamtx, small_clip):
    one, other = fleet.apis
    with mediamtx.publishing("locked-fleet", small_clip) as url:
        assert one.add("gate", url, username=USER, password=PASSWORD)["status"] == "connecting"
        assert other.http.post("/v1/cameras", json={"id": "gate", "url": url}).status_code == 409
        first = other.frames("gate", 4)[0]["frame"]
        assert other.http.get("/v1/cameras/gate/heads").json()["camera"] == "gate"
        page = one.http.get("/v1/cameras/gate/frames", params={"after": first}).json()
        assert [each["frame"] for each in page["items"]] == [*range(first + 1, page["next"] + 1)]
        assert page["missed"] == 0

        with deaf_client(other, "gate"):
            resumed = streamed(other, "gate", 12, **{"Last-Event-ID": str(first)})
        assert resumed == [*range(first + 1, first + 13)]
        assert streamed(one, "gate", 1)[0] > resumed[-1]

        picture = other.http.get("/v1/cameras/gate/snapshot.jpg?annotate=true&max_side=64")
        assert (picture.headers["content-type"], picture.content[:2]) == ("image/jpeg", b"\xff\xd8")
        assert int(picture.headers["x-headcount-frame"]) > first
        one.http.patch("/v1/cameras/gate", json={"privacy": "no_pictures"})
        for service in (other, fleet.holder("gate")):
            assert service.http.get("/v1/cameras/gate/snapshot.jpg").status_code == 403

        probed = other.http.post("/v1/probe", json={"url": url}).json()
        assert "unauthorized" in probed["error"]
        assert other.http.post("/v1/cameras/gate/probe", json={"transport": "udp"}).json()["ok"]
        with other.http.stream("GET", "/v1/cameras/gate/stream") as open_stream:
            assert one.http.delete("/v1/cameras/gate").status_code == 204
            open_stream.read()
    assert other.http.get("/v1/cameras/gate/heads").status_code == 404
    located = one.http.post("/v1/locate", files={"file": ("a.mp4", small_clip.read_bytes())})
    assert [each["camera"] for each in located.json()["items"]] == ["a.mp4"] * 20


def test_redis_and_the_logs_hold_no_secret(fleet):
    fleet.api.add("vault", f"{NOWHERE}?key=in-the-query", username="keeper", password="hunter2")
    eventually(lambda: "camera vault: offline" in fleet.logs())
    with redis.Redis.from_url(fleet.redis_url) as client:
        assert client.hexists("headcount:fleet:cameras", "vault")
    written = b"".join(each.read_bytes() for each in fleet.folder.glob("appendonlydir/*"))
    assert b"vault" in written
    assert not re.search(b"hunter2|keeper|in-the-query", written + fleet.logs().encode())
    records = [json.loads(line) for line in fleet.logs().splitlines()]
    assert all({"time", "level", "logger", "message"} <= each.keys() for each in records)
    assert any({"camera": "vault", "status": "offline"}.items() <= r.items() for r in records)


def test_what_no_worker_has_room_for_is_unassigned_and_raises_an_alert(fleet, webhook):
    api = fleet.api
    for number in range(6):
        api.add(f"full{number}", NOWHERE)
    assert api.http.post("/v1/cameras", json={"id": "more", "url": NOWHERE}).status_code == 409
    eventually(lambda: fleet.held() == [2, 2])
    assert api.metric("headcount_cameras_unassigned") == 2
    assert (api.metric("headcount_cameras"), api.metric("headcount_fleet_capacity")) == (6, 4)

    def posted():
        return [each["camera"] for _, each in webhook[1] if each["camera"].startswith("full")]

    eventually(lambda: len(posted()) >= 6)
    assert sorted(posted()) == [f"full{number}" for number in range(6)]
    firing = fleet.apis[1].http.get("/v1/alerts").json()["items"]
    assert sum("no worker holds" in each["text"] for each in firing) == 2


def test_a_group_stays_on_one_worker(fleet, mediamtx):
    api = fleet.api
    for name in ("east", "west"):
        api.add(name, mediamtx.url("small"))
    eventually(lambda: fleet.held() == [1, 1])
    for name in ("east", "west"):
        api.http.patch(f"/v1/cameras/{name}", json={"group": "floor"})
    eventually(lambda: fleet.held() == [2])
    group = eventually(lambda: (g := api.http.get("/v1/groups/floor").json())["visitors"] and g)
    assert group["cameras"] == ["east", "west"]
    assert fleet.apis[1].http.delete("/v1/groups/floor/gallery").status_code == 204
    eventually(lambda: api.http.get("/v1/groups/floor").json()["since"] > group["since"])
    assert api.http.delete("/v1/groups/other/gallery").status_code == 404


def test_only_probes_signing_in_and_the_consoles_files_answer_without_a_token(fleet):
    paths = fleet.api.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", "/docs"), ("get", "/openapi.json"), ("get", "/console/../v1/cameras")]
    for service, signing_in in (fleet.api, ["/v1/session"]), (fleet.workers[0], []):
        with httpx.Client(base_url=service.url, trust_env=False) as stranger:
            answered = {p for m, p in routes if stranger.request(m, p).status_code != 401}
            assert answered == {"/healthz", "/readyz", *signing_in}
            # tests/api/test_roles.py tries the read token on every route of both processes.
            for path, status in ("/metrics", 200), ("/v1/cameras/east/snapshot.jpg", 403):
                assert stranger.get(path, headers=READER).status_code == status
            assert stranger.get("/metrics", auth=("prometheus", TOKEN)).is_success


def test_hosts_uploads_and_streams_are_limited(fleet):
    api, elsewhere = fleet.api, "rtsp://localhost:1/live"
    api.add("near", NOWHERE)
    for reply in (
        api.http.post("/v1/cameras", json={"id": "far", "url": elsewhere}),
        api.http.patch("/v1/cameras/near", json={"url": elsewhere}),
        api.http.post("/v1/probe", json={"url": elsewhere}),
    ):
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", "url"])
    assert api.camera("near")["url"] == NOWHERE
    assert api.http.post("/v1/locate", files={"file": bytes(1 << 20)}).status_code == 413

    def status():
        with api.http.stream("GET", "/v1/cameras/near/stream") as reply:
            return reply.status_code

    with deaf_client(api, "near"), deaf_client(api, "near"), deaf_client(api, "near"):
        eventually(lambda: status() == 429)
    eventually(lambda: status() == 200)


def test_a_camera_is_audited_through_any_api_and_any_worker_has_its_recording(fleet, mediamtx):
    one, other = fleet.apis
    camera, door = "/v1/cameras/gate", {"id": "door", "points": [[0.5, 0], [0.5, 1]]}
    one.add("gate", mediamtx.url("small"), lines=[door], fps=2)
    one.wait_for("gate", "online")
    name = one.http.post(f"{camera}/recordings", json={}).json()["id"]
    path, picture = f"{camera}/recordings/{name}", f"{camera}/pictures/{name}/0.jpg"
    eventually(lambda: other.http.get(path).json()["frames"], 60)
    assert other.http.post(f"{path}/stop").json()["state"] == "done"
    seen = {"If-Match": one.http.get(f"{path}/tally").headers["ETag"]}
    puts = [
        api.http.put(f"{path}/tally", json={"crossings": []}, headers=seen) for api in fleet.apis
    ]
    assert [reply.status_code for reply in puts] == [200, 412]
    assert {each.http.get(picture).content[:2] for each in (other, *fleet.workers)} == {b"\xff\xd8"}
    read = {each: other.http.get(each, headers=READER) for each in (path, picture)}
    assert {reply.status_code for reply in read.values()} == {403}
    assert other.http.get(f"{camera}/audit", headers=READER).json()["recording"] == name
    assert "findings" in other.http.get(f"{camera}/placement", headers=READER).json()
