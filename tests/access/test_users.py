import io
from unittest.mock import AsyncMock

import pytest

from headcount.access.accounts import Accounts
from headcount.access.roles import LOCAL
from headcount.access.vouchers import HEADER, Vouchers
from headcount.history.periods import DAY_S
from headcount_models.errors import HeadcountError
from tests.rig.painted import PLAIN, scene, square_finder
from tests.rig.served import served
from tests.rig.site import SECRET, SetClock, Site
from tests.rig.users import PASSWORD, add_user, new_key, sign_in, signed_in, visitor
from tests.rig.waiting import eventually


@pytest.fixture
def alone(tmp_path):
    return Site(tmp_path)


def status(http, **options):
    return http.get("/v1/cameras", **options).status_code


def test_the_first_user_closes_an_open_service_and_must_be_an_admin(site, model):
    with site.running(model) as service:
        viewer = {"id": "vic", "role": "viewer", "password": PASSWORD}
        assert service.http.post("/v1/users", json=viewer).status_code == 409
        add_user(service, " Anna@Station.example ")
        assert status(service.http) == 401
        eventually(lambda: service.worker.http.get("/metrics").status_code == 401)
        anna = signed_in(service, "ANNA@station.example")
        assert anna.post("/v1/users", json=viewer).status_code == 201
        assert anna.post("/v1/users", json=viewer).status_code == 409
        own = "/v1/users/anna@station.example"
        assert anna.delete(own).status_code == 409
        assert anna.patch(own, json={"role": "viewer"}).status_code == 409


def test_a_worker_takes_the_apis_word_for_one_request(
    tmp_path, redis_url, model, no_readers, monkeypatch
):
    with (
        Site(tmp_path, redis_url).running(square_finder(model)) as api,
        served(api.worker) as worker,
    ):
        monkeypatch.setattr(
            "headcount.api.forwarding._least_loaded", AsyncMock(return_value=worker.url)
        )
        api.add("door", "rtsp://127.0.0.1:1/live", **PLAIN)
        api.show("door", scene(), 0, 0.2)
        add_user(api, "anna")
        path = "/v1/cameras/door/placement"
        eventually(lambda: worker.http.get(path).status_code == 401)
        assert signed_in(api, "anna").get(path).status_code == 200
        for_metrics = api.process.part(Vouchers).issue(LOCAL, "GET", b"/metrics?")
        assert worker.http.get("/metrics", headers={HEADER: for_metrics}).status_code == 200
        for voucher in for_metrics, "made up":
            assert worker.http.get(path, headers={HEADER: voucher}).status_code == 401


def test_the_cookie_is_hidden_from_scripts_and_useless_to_other_sites(alone, model):
    with alone.running(model, token="all") as service:
        add_user(service, "anna")
        cookies = sign_in(anna := visitor(service), "anna").headers.get_list("set-cookie")
        assert all("HttpOnly" in c and "SameSite=strict" in c for c in cookies)
        assert cookies
        assert status(anna) == 200
        for origin in "http://site.example", "http://localhost:81", "null":
            assert status(anna, headers={"Origin": origin}) == 403
            assert sign_in(visitor(service, Origin=origin), "anna").status_code == 403
        behind_tls = sign_in(visitor(service, Origin="https://localhost"), "anna")
        assert all("Secure" in each for each in behind_tls.headers.get_list("set-cookie"))


def test_a_wrong_name_and_a_wrong_password_get_one_reply(alone, model, caplog):
    with alone.running(model, token="all") as service:
        add_user(service, "anna", password="crème brûlée")
        replies = [sign_in(visitor(service), name, "hunter22") for name in ("anna", "hunter22")]
        assert {(each.status_code, each.text) for each in replies} == {(401, replies[0].text)}
        assert sign_in(visitor(service), "anna", "cre\u0300me bru\u0302le\u0301e").is_success
        assert "a wrong password for anna" in caplog.text
        assert "hunter22" not in caplog.text


@pytest.mark.parametrize(
    "user",
    [
        {"id": "a/b", "role": "admin", "password": PASSWORD},
        {"id": "anna", "role": "boss", "password": PASSWORD},
        {"id": "anna", "role": "admin", "password": "hunter2"},
        {"id": "anna", "role": "admin"},
    ],
)
def test_a_bad_user_is_refused_without_their_password(service, user):
    reply = service.http.post("/v1/users", json=user)
    assert reply.status_code == 422
    assert "hunter2" not in reply.text


def test_a_session_ends_with_signing_out_a_new_password_or_the_user(site, model):
    with site.running(model, token="all") as service:
        add_user(service, "ola", "operator")
        desk, phone, copied = signed_in(service, "ola"), signed_in(service, "ola"), visitor(service)
        copied.cookies.update(phone.cookies)
        phone.delete("/v1/session")
        assert [status(each) for each in (desk, phone, copied)] == [200, 401, 401]

        service.http.patch("/v1/users/ola", json={"role": "figures"})
        assert desk.get("/v1/session").json()["role"] == "figures"

        phone, passwords = signed_in(service, "ola"), {"current": "wrong", "new": "another one"}
        assert desk.put("/v1/session/password", json=passwords).status_code == 422
        assert desk.put("/v1/session/password", json=passwords | {"current": PASSWORD}).is_success
        assert [status(desk), status(phone)] == [200, 401]

        service.http.patch("/v1/users/ola", json={"password": PASSWORD})
        assert status(desk) == 401
        desk = signed_in(service, "ola")
        service.http.delete("/v1/users/ola")
        add_user(service, "ola")
        assert status(desk) == 401


def test_a_session_lasts_while_it_is_used(alone, model):
    with alone.running(model, clock := SetClock(), token="all") as service:
        add_user(service, "anna")
        wall, drawer = signed_in(service, "anna"), signed_in(service, "anna")
        users = service.process.part(Accounts)
        for _ in range(3):
            clock.wait(10 * DAY_S)
            assert status(wall) == 200
            eventually(lambda: clock.now_s in users.users["anna"].sessions.values())
        assert status(drawer) == 401


def test_a_key_is_shown_once_and_stored_only_as_a_digest(site, model):
    with site.running(model, token="all") as service:
        key = new_key(service, "grafana", "figures")
        secret = key["Authorization"].split()[1]
        assert status(service.worker.http, headers=key) != 401
        assert status(visitor(service), auth=("", secret)) == 200
        assert status(visitor(service), headers={"Authorization": f"Bearer {secret}x"}) == 401
        shown = "".join(service.http.get(f"/v1/{p}").text for p in ("keys", "keys/grafana"))
        stored = service.process.registry.store.access
        assert secret not in f"{shown}{stored.accounts()}{stored.changes(None, 10)}"
        assert service.http.delete("/v1/keys/grafana").status_code == 204
        assert status(service.http, headers=key) == 401
        eventually(lambda: service.worker.http.get("/metrics", headers=key).status_code == 401)


def test_only_a_listed_proxy_can_name_the_user(alone, model):
    proxy = {"trusted_proxies": "10.1.0.0/24", "user_header": "X-User"}
    with alone.running(model, token="all", **proxy) as service:
        add_user(service, "jürgen", "viewer", password=None)

        def asked(address, name="Jürgen", *more):
            headers = [("X-User", name.encode()), *more]
            return visitor(service, address).get("/v1/session", headers=headers)

        assert asked("10.1.0.5", "Jürgen", ("X-Forwarded-For", "10.9.9.9")).json()["id"] == "jürgen"
        assert asked("10.1.0.5", "nobody").status_code == 403
        assert asked("10.1.0.5", "Jürgen", ("Origin", "http://site.example")).status_code == 403
        assert asked("10.1.0.5", "Jürgen", ("X-User", "anna")).status_code == 401
        for address in "10.1.1.5", "127.0.0.1":
            assert asked(address, "Jürgen", ("X-Forwarded-For", "10.1.0.5")).status_code == 401
        assert sign_in(visitor(service), "jürgen", "").status_code == 401


def test_a_damaged_user_does_not_open_the_service(site, model):
    with site.store() as store:
        store.catalogue.cameras()
        store.access.change_accounts(lambda _: {"user:anna": "{broken"})
    with site.running(model) as service:
        assert status(service.http) == 401


def test_another_host_needs_a_user_and_stays_closed_without_one(alone, model, command, monkeypatch):
    with pytest.raises(HeadcountError, match="needs a token or a user"):
        alone.running(model, host="0.0.0.0").__enter__()
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\r\n"))
    assert "the role admin" in command("users", "add", "Anna", *alone.flags).stdout
    with alone.running(model, host="0.0.0.0") as service:
        anna = signed_in(service, "anna")
        assert not command("users", "remove", "anna", *alone.flags).failed
        eventually(lambda: status(anna) == 401)
        assert status(service.http) == 401


def test_the_command_manages_users_while_the_service_runs(site, model, command, monkeypatch):
    def users(*words, typed=PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return command("users", *words, *site.flags, HEADCOUNT_SECRET_KEY=SECRET)

    with site.running(model) as service:
        assert "8 to 256 characters" in users("add", "anna", typed="").stderr
        assert "may have letters" in users("add", "an na").stderr
        assert not users("add", "anna").failed
        anna = signed_in(service, "anna")
        assert "is taken" in users("add", "anna").stderr
        assert not users("add", "vic", "--no-password").failed
        assert users("list").stdout.split() == ["admin", "anna", "viewer", "vic"]
        (change, *_) = anna.get("/v1/changes").json()["items"]
        assert (change["kind"], change["subject"]) == ("command", "users/vic")
        assert not users("password", "anna", typed="forgotten no more").failed
        assert sign_in(visitor(service), "anna", "forgotten no more").is_success
        assert status(anna) == 401
