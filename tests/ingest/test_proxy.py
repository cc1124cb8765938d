"""Cameras on a machine whose environment names a proxy."""

import socket

import cv2
import numpy as np
import pytest
import trustme

from tests.rig.web_camera import proxy, read_camera, web_camera

pytestmark = pytest.mark.slow

PAGES = {"/": cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()}
PUBLIC = "camera.invalid"


@pytest.fixture
def behind(monkeypatch):
    """Gives a function that sets the proxy. `PUBLIC` is a name that only the proxy knows."""
    resolve = socket.getaddrinfo

    def resolve_locally(host, *arguments, **named):
        if host == PUBLIC:
            raise socket.gaierror
        return resolve(host, *arguments, **named)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_locally)
    monkeypatch.setenv("no_proxy", "other.invalid")
    return lambda server: monkeypatch.setenv("http_proxy", f"http://me:hunter2@{server.address}")


def test_private_addresses_are_reached_directly(behind, mediamtx):
    with (
        proxy() as refusing,
        web_camera(PAGES) as plain,
        web_camera(PAGES, certificate=trustme.CA().issue_cert("localhost")) as secure,
    ):
        behind(refusing)
        named = secure.url.replace("127.0.0.1", "localhost")
        for url in (plain.url, secure.url, named, mediamtx.url("small", "rtsps")):
            assert isinstance(read_camera(url, tls_verify=False), list), url
    assert not refusing.asked


@pytest.mark.parametrize("scheme", ["http", "https", "rtsps"])
def test_others_are_reached_through_the_proxy(behind, mediamtx, scheme):
    certificate = trustme.CA().issue_cert(PUBLIC) if scheme == "https" else None
    with web_camera({"/small": PAGES["/"]}, certificate=certificate) as camera:
        port = mediamtx.ports["rtsps"] if scheme == "rtsps" else camera.server_port
        with proxy(port) as passing:
            behind(passing)
            assert isinstance(
                read_camera(f"{scheme}://{PUBLIC}:{port}/small", tls_verify=False), list
            )
    assert PUBLIC in passing.asked[0]


@pytest.mark.parametrize("scheme", ["http", "https", "rtsps", "rtmps"])
def test_a_failure_through_the_proxy_names_it_without_its_password(behind, scheme):
    with proxy() as refusing:
        behind(refusing)
        cause = read_camera(f"{scheme}://{PUBLIC}/live/stream")
    assert f"through the proxy {refusing.address} " in cause
    assert "hunter2" not in cause
    assert refusing.asked


def test_no_proxy_is_obeyed(behind, monkeypatch):
    with proxy() as refusing:
        behind(refusing)
        monkeypatch.setenv("no_proxy", "a.example, .invalid")
        assert read_camera(f"http://{PUBLIC}/") == "cannot connect: unknown host"
    assert not refusing.asked
