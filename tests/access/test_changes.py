import copy
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headcount.access.changes import differences
from tests.rig.site import SECRET
from tests.rig.users import PASSWORD, add_user, new_key, signed_in

URL = "rtsp://admin:hunter2@127.0.0.1:1/live?token=hunter3"
CAMERA = "/v1/cameras/door"


@pytest.fixture
def running(site, model, no_readers):
    with site.running(model, token="all") as service:
        yield service


def changes(service, **query):
    return service.http.get("/v1/changes", params=query).json()["items"]


def newest(service):
    (change,) = changes(service, limit=1)
    fields = {each["field"]: (each["old"], each["new"]) for each in change["fields"]}
    return change["who"], change["action"], change["subject"], fields


def test_it_tells_who_changed_a_limit_and_from_what_and_holds_no_secret(running):
    rule, line = {"id": "crowd", "above": 10}, {"id": "in", "points": [[0, 0], [1, 1]]}
    running.add("door", URL, alerts=[rule], lines=[line], username="hunter1", password="hunter4")
    who, action, subject, fields = newest(running)
    assert (who, action, subject) == ("HEADCOUNT_TOKEN", "added", "cameras/door")
    assert (fields["alerts.crowd.above"], fields["password"]) == ((None, 10), (None, "***"))

    add_user(running, "anna")
    anna = signed_in(running, "anna")
    anna.patch(CAMERA, json=anna.get(CAMERA).json() | {"alerts": [rule | {"above": 25}]})
    assert newest(running) == ("anna", "changed", "cameras/door", {"alerts.crowd.above": (10, 25)})
    anna.patch(CAMERA, json={"password": "hunter5"})
    assert newest(running)[3] == {"password": ("***", "***")}
    anna.patch(CAMERA, json={"url": URL.replace("hunter2", "hunter6")})
    assert newest(running)[3].keys() == {"url"}

    anna.post("/v1/areas", json={"id": "hall", "doors": [{"camera": "door", "line": "in"}]})
    key = new_key(running, "turnstile", "operator")
    running.http.post("/v1/areas/hall/reset", json={"count": 7}, headers=key)
    who, action, subject, fields = newest(running)
    assert (who, action, subject, fields["correction"]) == (
        "turnstile",
        "reset",
        "areas/hall",
        (0, 7),
    )

    anna.put("/v1/session/password", json={"current": PASSWORD, "new": "hunter777"})
    assert newest(running) == ("anna", "changed", "users/anna", {"password": ("***", "***")})
    anna.delete(CAMERA)
    assert newest(running)[3]["alerts.crowd.above"] == (25, None)
    for secret in "hunter", PASSWORD, "hck_", "argon2":
        assert secret not in str(changes(running))


def test_what_changed_nothing_is_not_listed(running):
    running.add("door", URL)
    running.http.patch(CAMERA, json=running.camera("door"))
    running.http.patch(CAMERA, json={"fps": -1})
    running.http.delete(CAMERA, headers=new_key(running, "screen", "viewer"))
    running.http.post("/v1/probe", json={})
    assert [each["subject"] for each in changes(running)] == ["keys/screen", "cameras/door"]


def test_an_import_of_sales_is_listed_and_its_preview_is_not(running):
    running.add("door", URL)
    running.http.post("/v1/areas", json={"id": "hall", "zones": [{"camera": "door"}]})
    files = {"file": ("sales.csv", f"time,amount\n{datetime.now(UTC):%F} 00:00:01,5\n")}
    for preview, subject in (True, "areas/hall"), (False, "areas/hall/sales"):
        reply = running.http.post(f"/v1/areas/hall/sales?preview={preview}", files=files)
        assert (reply.status_code, newest(running)[2]) == (200, subject)


def test_it_is_paged_filtered_and_bounded(running, monkeypatch):
    for store in "sqlite", "redis":
        monkeypatch.setattr(f"headcount.store.{store}.access.KEPT_CHANGES", 5)
    monkeypatch.setattr("headcount.access.changes._READ_AT_ONCE", 2)
    for name in "abcdef":
        new_key(running, name, "figures")
    running.http.delete("/v1/keys/c")
    first = running.http.get("/v1/changes?limit=3").json()
    second = running.http.get(f"/v1/changes?limit=3&before={first['previous']}").json()
    assert [each["subject"][-1] for each in first["items"] + second["items"]] == [*"cfedc"]
    assert second["previous"] is None
    assert [each["action"] for each in changes(running, subject="keys/c")] == ["deleted", "added"]
    assert len(changes(running, subject="keys", who="headcount_token", action="added")) == 4
    assert changes(running, subject="key") == changes(running, who="anna") == []


def test_an_import_straight_into_the_store_is_listed(site, model, no_readers, command, tmp_path):
    for fps in 2, 3:
        (file := tmp_path / "cameras.csv").write_text(
            f"id,url,password,fps\ndoor,{URL},hunter4,{fps}"
        )
        assert not command(
            "cameras", "import", file, *site.flags, HEADCOUNT_SECRET_KEY=SECRET
        ).failed
    with site.running(model) as service:
        assert newest(service)[1:] == ("changed", "cameras/door", {"fps": (2, 3)})
        assert "hunter" not in str(changes(service))


KEYS = st.sampled_from("abc")
JSON = st.recursive(st.integers(0, 3), lambda inner: st.dictionaries(KEYS, inner, min_size=1))
OBJECT = st.dictionaries(KEYS, JSON)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(OBJECT, OBJECT)
def test_differences_are_found_exactly_when_there_are_any_and_mirror(old, new):
    assert not differences(old, copy.deepcopy(old))
    forth = {(each.field, each.old, each.new) for each in differences(old, new)}
    assert forth == {(each.field, each.new, each.old) for each in differences(new, old)}
    assert bool(forth) == (old != new)


def test_a_thing_that_cannot_be_shown_is_still_deleted_and_listed(running, monkeypatch):
    running.add("door", URL)
    monkeypatch.setattr("headcount.api.cameras.view_of", None)
    assert running.http.delete(CAMERA).status_code == 204
    assert newest(running)[1:] == ("deleted", "cameras/door", {})
