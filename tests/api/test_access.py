import re

import httpx
import pytest

from tests.rig.painted import PLAIN, scene, square_finder
from tests.rig.service import Service


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    """A client without the token, of a service that has one."""
    with (
        Service(tmp_path_factory.mktemp("guarded"), token="sesame") as service,
        httpx.Client(base_url=service.url, trust_env=False) as client,
    ):
        yield client


def test_only_the_probes_signing_in_and_the_consoles_files_answer_without_the_token(stranger):
    paths = stranger.get("/openapi.json", headers={"Authorization": "Bearer sesame"}).json()[
        "paths"
    ]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", "/docs"), ("get", "/openapi.json")]
    answered = {
        path for method, path in routes if stranger.request(method, path).status_code != 401
    }
    assert answered == {"/healthz", "/readyz", "/v1/session"}
    assert stranger.get("/").is_success
    assert stranger.get("/console/%2e%2e/api/access.py").status_code == 401


@pytest.mark.parametrize(
    "header", [b"Bearer", b"Bearer sesam", b"Bearer s\xe9same", b"sesame", b"Basic ???"]
)
def test_a_wrong_token_is_refused(stranger, header):
    assert stranger.get("/v1/cameras", headers={"Authorization": header}).status_code == 401


def test_a_browser_may_give_the_token_as_a_password_but_not_from_another_site(stranger):
    assert stranger.get("/docs", auth=("", "sesame")).is_success
    foreign = {"Origin": "http://site.example"}
    assert stranger.get("/docs", auth=("", "sesame"), headers=foreign).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_token_a_web_page_cannot_drive_the_service(service, headers, status):
    assert service.http.get("/v1/cameras", headers=headers).status_code == status


def test_the_read_token_gets_figures_and_no_picture(site, model, no_readers):
    reader = {"Authorization": "Bearer reads"}
    with site.running(square_finder(model), token="all", read_token="reads") as service:
        service.add("door", "rtsp://127.0.0.1:1/live", **PLAIN)
        service.show("door", scene(), 0, 0.2)
        pictures = [
            re.sub(r"\{\w+\}", "0", path.replace("{camera_id}", "door"))
            for path, methods in service.http.get("/openapi.json").json()["paths"].items()
            if "image/" in str(methods.get("get", {}).get("responses"))
        ]
        assert service.worker.http.get("/v1/cameras/door/snapshot.jpg").is_success
        assert "/v1/cameras/door/snapshot.jpg" in pictures
        for http in (service.http, service.worker.http):
            assert {http.get(path, headers=reader).status_code for path in pictures} == {403}
        for path in ("/metrics", "/v1/cameras/door", "/v1/cameras/door/frames"):
            assert service.http.get(path, headers=reader).is_success
