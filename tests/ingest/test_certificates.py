import pytest
import trustme

from tests.rig.web_camera import read_camera, web_camera

LOGIN = {"username": "admin", "password": "hunter2"}


def self_signed():
    own = trustme.CA()
    return trustme.LeafCert(own.private_key_pem.bytes(), own.cert_pem.bytes(), [])


@pytest.mark.parametrize("scheme", ["https", "rtsps", "rtmps"])
@pytest.mark.parametrize("fault", ["is self-signed;", "unknown authority", "for another address"])
def test_a_new_camera_is_verified_before_it_is_asked_anything(scheme, fault, tmp_path, monkeypatch):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    certificate = {
        "is self-signed;": self_signed(),
        "unknown authority": trustme.CA().issue_cert("127.0.0.1"),
        "for another address": trusted.issue_cert("other.example"),
    }[fault]
    with web_camera({}, certificate=certificate) as camera:
        cause = read_camera(f"{scheme}://127.0.0.1:{camera.server_port}/live/a", **LOGIN)
        assert fault in cause
        assert "trust it by setting `tls_verify` to false" in cause
        assert not camera.asked


def test_a_camera_that_the_user_trusts_is_read(mediamtx):
    assert isinstance(read_camera(mediamtx.url("small", "rtsps"), tls_verify=False), list)


def test_a_trusted_certificate_holds_only_for_its_own_host(mediamtx, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(mediamtx.authority))
    by_address = mediamtx.url("small", "rtsps")
    assert isinstance(read_camera(by_address.replace("127.0.0.1", "localhost")), list)
    assert "for another address" in read_camera(by_address)
