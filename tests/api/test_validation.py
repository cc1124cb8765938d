"""Settings that are well formed, but would give figures that look right and are not."""

import pytest

from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit
from tests.rig.painted import PLAIN, scene, square_finder
from tests.rig.waiting import eventually

pytestmark = pytest.mark.usefixtures("no_readers")
URL, GATE = "rtsp://127.0.0.1:1/live", "/v1/cameras/gate"
DOOR = {"id": "door", "points": [[0.2, 0.6], [0.4, 0.6]]}
LEFT = {"id": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}
NEAR = {"id": "near", "points": [[0.3, 0.4], [0.7, 0.4], [0.9, 0.9], [0.1, 0.9]]}
WHOLE = {"id": "whole", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
# Its horizon is at -0.1, and that of the steeper one at 0.275.
FLOOR = {"points": NEAR["points"], "distances_m": [6, 10, 6, 10]}
FLAT = FLOOR | {"points": [[0.42, 0.4], [0.58, 0.4], [0.9, 0.9], [0.1, 0.9]]}


@pytest.fixture
def service(site, model):
    with site.running(square_finder(model)) as running:
        yield running


def refusal(reply):
    assert reply.status_code == 422, reply.text
    (problem,) = reply.json()["detail"]
    return f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}"


def crush(**more):
    return {"id": "crush", "measure": "density", "above": 3, **more}


def test_what_cannot_work_is_refused_with_the_reason(service):
    slow = {"id": "slow", "above": 1, "hours": "23:50-00:10", "for_s": 1200}
    before = service.add("gate", URL)
    for changes, reason in [
        ({"lines": [DOOR], "masks": [LEFT]}, "lines.0: the line door cannot be seen"),
        ({"lines": [DOOR], "crop": [0.5, 0, 1, 1]}, "lines.0: the line door cannot be seen"),
        ({"zones": [NEAR, LEFT], "crop": [0.5, 0, 1, 1]}, "zones.1: the zone left cannot be seen"),
        ({"zones": [LEFT], "floor": FLAT, "alerts": [crush(zone="left")]}, "reaches the horizon"),
        ({"alerts": [slow]}, "alerts.0: the alert slow can never fire: its `for_s`"),
        ({"masks": [WHOLE], "alerts": [{"id": "a", "above": 0}]}, "masks hide the whole"),
        ({"url": "rtsp://admin:p@ss/1@127.0.0.1:1/live"}, "give the password in its own field"),
    ]:
        new = {"id": "new", "url": URL} | changes
        assert reason in refusal(service.http.post("/v1/cameras", json=new))
        assert reason in refusal(service.http.patch(GATE, json=changes))
    assert all(service.camera("gate")[name] == before[name] for name in ("url", "lines", "alerts"))
    assert service.http.patch(GATE, json={"alerts": [slow | {"for_s": 1199}]}).is_success


def test_an_areas_rule_on_density_needs_a_zone_that_has_one(service):
    service.add("gate", URL, zones=[NEAR, LEFT])
    area = {"id": "hall", "zones": [{"camera": "gate", "zone": "left"}], "alerts": [crush()]}
    assert "can never fire" in refusal(service.http.post("/v1/areas", json=area))
    errors = service.http.patch(GATE, json={"floor": FLAT}).json()["density_errors"]
    assert list(errors) == ["left"]
    assert "horizon" in errors["left"]
    assert "can never fire" in refusal(service.http.post("/v1/areas", json=area))
    assert service.http.patch(GATE, json={"floor": FLOOR}).json()["density_errors"] == {}
    assert service.http.post("/v1/areas", json=area).is_success


def test_a_stored_camera_with_such_faults_runs_and_can_be_edited(site, model):
    faults = {"lines": [DOOR], "masks": [LEFT], "zones": [WHOLE], "floor": FLAT}
    stored = CameraSettings(id="gate", url=URL, alerts=[crush(zone="whole")], **PLAIN | faults)
    with site.store() as store:
        store.catalogue.change(lambda: Edit([stored]))
    with site.running(square_finder(model)) as service:
        service.show("gate", scene(), 0, 0.2)
        assert "door" in service.results("gate")[0]["lines"]
        assert service.http.patch(GATE, json={"name": "Gate", "rotate": 90}).is_success
        lines = [*service.camera("gate")["lines"], {"id": "new", "points": [[0, 0.1], [1, 0.1]]}]
        assert refusal(service.http.patch(GATE, json={"lines": lines})).startswith("lines.1")


def test_shapes_turn_with_the_picture_also_in_a_camera_that_is_sent_back(service):
    shown = service.add("gate", URL, lines=[DOOR], crop=[0, 0.5, 0.5, 1])
    turned = service.http.patch(GATE, json=shown | {"rotate": 90}).json()
    assert turned["lines"][0]["points"] == [[0.4, 0.2], [0.4, 0.4]]
    assert turned["crop"] == [0, 0, 0.5, 0.5]
    back = service.http.patch(GATE, json={"rotate": None}).json()
    assert (back["lines"], back["crop"]) == (shown["lines"], shown["crop"])


def test_a_reported_field_may_be_sent_back_but_not_changed(service):
    first = service.add("gate", URL, **PLAIN)
    area = service.http.post("/v1/areas", json={"id": "hall", "zones": [{"camera": "gate"}]}).json()
    service.show("gate", scene(), 0, 0.2)
    now = eventually(lambda: (shown := service.camera("gate"))["count"] is not None and shown)
    assert service.http.patch(GATE, json=first).is_success, "its figures have moved on since"
    assert service.http.patch("/v1/areas/hall", json=area).is_success
    assert service.http.patch(GATE, json={"worker": now["worker"], "read_only": False}).is_success
    for path, body, field in [
        (GATE, {"worker": "other", "name": "New"}, "worker"),
        (GATE, now | {"worker": "other"}, "worker"),
        (GATE, now | {"read_only": True}, "read_only"),
        (GATE, {"count": 99}, "count"),
        ("/v1/areas/hall", {"in": 7}, "in"),
        ("/v1/areas/hall", {"count": 7}, "count"),
    ]:
        assert refusal(service.http.patch(path, json=body)).startswith(f"{field}: is only reported")
    assert service.camera("gate")["name"] is None
