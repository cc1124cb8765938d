from urllib.parse import quote

import cv2
import pytest

from tests.rig.faulty import PASSWORD, USER
from tests.rig.painted import scene
from tests.rig.site import Site
from tests.rig.web_camera import web_camera

PROBE = "/v1/cameras/gate/probe"
PAGES = {"/right": cv2.imencode(".jpg", scene())[1].tobytes()}


@pytest.mark.parametrize("in_url", [False, True])
def test_a_changed_address_is_tried_with_the_stored_login_on_its_own_host(model, tmp_path, in_url):
    with web_camera(PAGES, login="Basic") as camera, Site(tmp_path).running(model) as service:

        def probe(url, **more):
            return service.http.post(PROBE, json={"url": url, **more})

        wrong, right = f"{camera.url}/wrong", f"{camera.url}/right"
        if in_url:
            service.add("gate", wrong.replace("://", f"://{USER}:{quote(PASSWORD, safe='')}@"))
        else:
            service.add("gate", wrong, username=USER, password=PASSWORD)
        assert "404" in probe(wrong).json()["error"]
        assert probe(right).json()["ok"]
        assert service.camera("gate")["url"] == wrong

        elsewhere = right.replace("127.0.0.1", "localhost")
        unasked = probe(f"{elsewhere}?unasked")
        if in_url:
            assert "401" in unasked.json()["error"]
        else:
            assert unasked.json()["detail"][0]["loc"] == ["body", "password"]
        assert not any(login for path, login in camera.asked if "unasked" in path)
        assert probe(elsewhere.replace("://", "://***@")).json()["ok"]
        assert probe(elsewhere, username=USER, password=PASSWORD).json()["ok"]


def test_a_stored_login_leaves_neither_tls_nor_the_config_file(model, tmp_path, no_readers):
    fixed = {"id": "fixed", "url": "rtsp://127.0.0.1:1/live", "password": "hunter2"}
    with Site(tmp_path).running(model, cameras=[fixed]) as service:
        service.add("gate", "rtsps://me:hunter2@127.0.0.1:1/live")
        assert service.http.post(PROBE, json={"url": fixed["url"]}).status_code == 422
        assert service.http.post("/v1/cameras/fixed/probe", json={}).status_code == 409
        assert service.http.post("/v1/cameras/none/probe", json={}).status_code == 404
