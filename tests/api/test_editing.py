from urllib.parse import quote

import pytest

from headcount.settings.hidden_parts import with_hidden_parts
from tests.rig.servers import PASSWORD, USER, free_port


@pytest.fixture
def nowhere():
    return f"rtsp://127.0.0.1:{free_port()}/live"


@pytest.mark.parametrize("path", ["/v1/cameras/gate", "/v1/areas/hall"])
def test_if_match_refuses_a_change_or_deletion_after_someone_elses(service, nowhere, path):
    http = service.http
    service.add("gate", nowhere)
    http.post("/v1/areas", json={"id": "hall", "zones": [{"camera": "gate"}]})
    first = http.get(path).headers["ETag"]
    assert http.patch(path, json={}).headers["ETag"] == first
    second = http.patch(path, json={"name": "One"}, headers={"If-Match": first}).headers["ETag"]
    assert http.patch(path, json={"name": "Two"}, headers={"If-Match": first}).status_code == 412
    assert http.delete(path, headers={"If-Match": first}).status_code == 412
    assert (http.get(path).json()["name"], http.get(path).headers["ETag"]) == ("One", second)
    for tags in "*", f"W/{second}", f'"other", {second}':
        assert http.patch(path, json={}, headers={"If-Match": tags}).is_success
    assert http.delete(path, headers={"If-Match": second}).status_code == 204
    http.delete("/v1/areas/hall")


def test_an_etag_tells_nothing_of_secrets(service, nowhere):
    service.add("gate", f"{nowhere}?key=one", password="one")
    before = service.http.get("/v1/cameras/gate").headers["ETag"]
    changes = {"url": f"{nowhere}?key=two", "password": "two"}
    assert service.http.patch("/v1/cameras/gate", json=changes).headers["ETag"] == before


@pytest.mark.parametrize(
    ("stored", "edited", "right"),
    [
        ("rtsp://me:p%40ss@old/live", "rtsp://OLD/sub", "rtsp://me:p%40ss@OLD/sub"),
        ("rtsp://me:pw@old/live", "rtsp://new/live", "rtsp://new/live"),
        ("rtsp://old/live", "rtsp://***@new/live", "rtsp://new/live"),
        ("rtsp://me:1@2/3@old/live", "rtsp://***@new/live", "rtsp://new/live"),
        ("rtsp://me:p@ss@old/live", " rtsps://***@new/live ", "rtsps://me:p@ss@new/live"),
        ("rtsp://me:pw@old/live", "rtsp://you:new@old/live", "rtsp://you:new@old/live"),
        ("rtsp://me:pw@old/live", "rtsp://@old/live", "rtsp://@old/live"),
        ("HTTP://me:pw@old/a?pwd=b&c", "http://***@new/z?***", "http://me:pw@new/z?pwd=b&c"),
        ("rtsp://old/h264/token=1/a?b", "rtsp://new/h265/***", "rtsp://new/h265/token=1/a?b"),
        ("rtsp://old/live?key=1", "rtsp://old/live?channel=2", "rtsp://old/live?channel=2"),
        ("rtsp://old/live?key=1", "rtsp://old/***", "rtsp://old/***"),
        ("rtsp://me:12/34@old/live", "rtsp://***", "rtsp://me:12/34@old/live"),
        ("rtsp://me:1@2/3@old/live", "rtsp://new/live", "rtsp://new/live"),
    ],
)
def test_an_edited_address_keeps_what_its_editor_could_not_see(stored, edited, right):
    assert with_hidden_parts(edited, stored) == right


def test_a_login_in_the_address_still_works_after_its_path_is_edited(service, mediamtx, small_clip):
    login = ":".join(quote(each, safe="") for each in (USER, PASSWORD))
    with mediamtx.publishing("locked-edit", small_clip) as url:
        service.add("gate", url.replace("://", f"://{login}@") + "-typo")
        service.http.patch("/v1/cameras/gate", json={"url": url})
        service.wait_for("gate", "online")


def test_a_mask_is_never_stored(service, nowhere):
    service.add("gate", nowhere)
    for url in f"{nowhere}/***", f"{nowhere}?***", nowhere.replace("://", "://admin:***@"):
        for reply in (
            service.http.post("/v1/cameras", json={"id": "copy", "url": url}),
            service.http.patch("/v1/cameras/gate", json={"url": url}),
        ):
            assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", "url"])
    assert service.camera("gate")["url"] == nowhere
