"""What needs real processes: a kill, backups, TLS, streams, and workers behind an API."""

import re
import ssl

import httpx
import pytest
import trustme

from tests.rig.fleet import TOKEN, Fleet
from tests.rig.served import served
from tests.rig.service import Service, headcount
from tests.rig.site import Site
from tests.rig.users import add_user, new_key, sign_in, signed_in, visitor
from tests.rig.waiting import eventually


def test_users_keys_sessions_and_changes_outlast_a_kill_a_backup_and_a_move(
    tmp_path, model, command, redis_url
):
    with Service(tmp_path, token=TOKEN) as service:
        add_user(service, "anna")
        with httpx.Client(base_url=service.url, trust_env=False) as http:
            (session,) = (v for n, v in sign_in(http, "anna").cookies.items() if "session" in n)
        key = new_key(service, "grafana", "figures")
        service.process.kill()

    def expect_all(site):
        with site.running(model) as service:
            assert service.http.get("/metrics").status_code == 401
            assert service.http.get("/metrics", headers=key).is_success
            anna = visitor(service, Cookie=f"headcount-session={session}")
            listed = [each["subject"] for each in anna.get("/v1/changes").json()["items"]]
            assert listed == ["keys/grafana", "users/anna"]
            assert sign_in(visitor(service), "anna").is_success
            assert "$argon2id$" in service.process.registry.store.access.account("user:anna")

    def run(*words):
        result = command(*words, HEADCOUNT_SECRET_KEY=fleet.given["secret_key"])
        assert not result.failed, result.stderr

    killed, fleet = Site(tmp_path), Site(tmp_path, redis_url)
    run("cameras", "migrate", *killed.flags, *fleet.flags)
    expect_all(killed)
    for site, other in (killed, Site(tmp_path / "new")), (fleet, Site(tmp_path, redis_url)):
        run("backup", file := tmp_path / f"{site.is_fleet}.backup", *site.flags)
        run("restore", file, *other.flags)
        expect_all(other)


@pytest.mark.parametrize("kind", ["keys", "users"])
def test_deleting_a_key_or_a_user_ends_their_streams(site, model, no_readers, kind):
    with site.running(model, token="all", max_streams=2) as started, served(started) as service:
        service.add("door", "rtsp://127.0.0.1:1/live")
        own = new_key(service, "leaves", "figures")
        if kind == "users":
            add_user(service, "leaves", "figures")
            session = signed_in(service, "leaves").cookies["headcount-session"]
            own = {"Cookie": f"headcount-session={session}", "Host": "localhost"}
        url, stays = f"{service.url}/v1/cameras/door/stream", new_key(service, "stays", "figures")

        def stream(headers):
            return httpx.stream("GET", url, headers=headers, timeout=10, trust_env=False)

        with stream(own) as ending, stream(stays) as lasting:
            assert ending.is_success
            assert lasting.is_success
            service.http.delete(f"/v1/{kind}/leaves")
            assert ending.read() == b""
            with stream(stays) as second, stream(stays) as third:
                assert (second.status_code, third.status_code) == (200, 429)


def test_a_look_at_stored_pictures_is_listed_once_under_the_viewers_name(tmp_path, mediamtx):
    flags = "--pictures-dir", tmp_path / "pictures"
    with Fleet(tmp_path, flags=flags) as fleet:
        fleet.start(apis=1, workers=1)
        api, camera = fleet.api, "/v1/cameras/door"
        line = {"id": "in", "points": [[0, 0], [1, 1]]}
        api.add("door", mediamtx.url("small"), fps=2, lines=[line])
        api.frames("door")
        operator, viewer = new_key(api, "ola", "operator"), new_key(api, "vic", "viewer")
        made = api.http.post(f"{camera}/recordings", json={"seconds": 3}, headers=operator).json()
        recording, album = (f"{camera}/{p}/{made['id']}" for p in ("recordings", "pictures"))
        eventually(lambda: api.http.get(recording).json()["state"] == "done")
        for path in f"{album}/0.jpg", f"{album}/1.jpg", f"{camera}/snapshot.jpg":
            assert api.http.get(path, headers=viewer).is_success
        for finished in False, True:
            tally = {"crossings": [], "finished": finished}
            assert api.http.put(f"{recording}/tally", json=tally, headers=operator).is_success
        assert fleet.workers[0].http.get(f"{album}/0.jpg", headers=operator).is_success
        listed = api.http.get("/v1/changes?subject=cameras/door&limit=5").json()["items"]
        assert [(each["who"], each["action"], f"/v1/{each['subject']}") for each in listed] == [
            ("ola", "looked", album),
            ("ola", "changed", f"{recording}/tally"),
            ("vic", "looked", album),
            ("ola", "added", recording),
            ("HEADCOUNT_TOKEN", "added", camera),
        ]


@pytest.fixture
def certified(tmp_path):
    """Gives the authority, and the flags."""
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(certificate := tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    return authority, ["--tls-cert", certificate, "--tls-key", key]


def test_with_a_certificate_it_serves_https_alone_and_the_cookie_is_secure(tmp_path, certified):
    authority, flags = certified
    authority.configure_trust(context := ssl.create_default_context())
    with Service(tmp_path, *flags) as service:
        with pytest.raises(httpx.TransportError):
            service.http.get("/healthz")
        (url,) = re.findall(r"https://\S+", service.log())
        with httpx.Client(base_url=url, verify=context, trust_env=False) as service.http:
            add_user(service, "anna")
            assert "Secure" in sign_in(service.http, "anna").headers["set-cookie"]
            assert service.http.get("/v1/session").json()["id"] == "anna"


def test_a_key_that_is_absent_or_anothers_stops_the_start(tmp_path, certified):
    authority, flags = certified
    authority.private_key_pem.write_to_path(flags[3])
    assert "its own key" in headcount("serve", *flags, "--data-dir", tmp_path).stderr
    flags[3].unlink()
    assert "key.pem: No such file" in headcount("serve", *flags, "--data-dir", tmp_path).stderr
