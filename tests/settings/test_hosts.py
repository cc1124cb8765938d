import pytest

from headcount.settings.camera import CameraSettings
from headcount.settings.hosts import AllowedHosts
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Edit
from headcount_models.errors import HeadcountError
from tests.rig.site import Site
from tests.rig.waiting import eventually

HOSTS = AllowedHosts.parse("Gate.example., *.cams.example 10.1.0.0/16,fd00::/8")


@pytest.mark.parametrize(
    "host", ["gate.example", "GATE.example.:554", "a.b.cams.example", "u:p@10.1.2.3", "[fd00::1]"]
)
def test_a_listed_host_passes(host):
    assert HOSTS.require(f"rtsp://{host}/live") is None


@pytest.mark.parametrize(
    "host",
    [
        "cams.example",
        "xcams.example",
        "gate.example.test",
        "10.2.0.1",
        "10.1.2.3.test",
        "10.1.2.3@x",
    ],
)
def test_any_other_is_refused(host):
    with pytest.raises(HeadcountError, match="allowed_hosts"):
        HOSTS.require(f"rtsp://{host}/live")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"allowed_hosts": "a.example, 10.1.*"}, "entry 2 must be like"),
        ({"allowed_hosts": ["a.example"], "webhook_url": "http://b.example"}, "webhook_url: its"),
        ({"allowed_hosts": "a", "cameras": [{"id": "c", "url": "rtsp://b"}]}, "cameras.0.url: its"),
        ({"read_token": "r"}, "read_token: needs"),
        ({"role": "api"}, "give --redis-url"),
    ],
)
def test_settings_that_cannot_hold_are_named(settings, named):
    with pytest.raises(HeadcountError, match=named):
        ServerSettings.load(**settings)


def test_a_camera_stored_before_the_list_is_not_connected_to(model, mediamtx, tmp_path):
    site, old = Site(tmp_path), CameraSettings(id="old", url=mediamtx.url("small"))
    with site.store() as store:
        store.catalogue.change(lambda: Edit([old]))
    with site.running(model, allowed_hosts=HOSTS) as service:
        assert "allowed_hosts" in eventually(lambda: service.camera("old")["error"])
