"""What a real mail server and a chat's webhook get of alerts, on both stores."""

import io
import logging

import pytest

from headcount.delivery.destination import Destination, Message, NotSentError
from headcount.fleet.lease import Lease
from headcount.settings.camera import CameraSettings
from headcount.settings.destinations import DestinationSettings
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount_models.errors import HeadcountError
from tests.rig.mail import text_of
from tests.rig.receiver import receiver
from tests.rig.servers import free_port
from tests.rig.site import SetClock, Site

FULL = {"id": "full", "name": "Too full", "above": 1, "for_s": 0, "notify": ["boss"]}
QUIET = {"id": "quiet", "above": 1, "for_s": 0}


def settings(url, name="Gate", **more):
    gate = CameraSettings(id="gate", name=name, url="rtsp://127.0.0.1:1/", alerts=[FULL, QUIET])
    return {"cameras": [gate], "destinations": [{"id": "boss", "url": url, **more}]}


def see(stage, count, seconds=300):
    stage.doing["gate"] = CameraState("online", result={"count": count, "zones": {}, "lines": {}})
    stage.run(seconds)


def test_only_a_rule_that_names_the_destination_is_mailed(site, smtp, delivering):
    clock, own = SetClock("2026-03-02T09:00+01:00"), settings(smtp.url())
    own["destinations"].append({"id": "other", "url": smtp.url("other@shop.example")})
    with delivering(site, clock, timezone="Europe/Berlin", **own) as stage:
        for count in (2, 2, 0, 0):
            see(stage, count)
    assert smtp.subjects == ["Gate: Too full is firing", "Gate: Too full is resolved"]
    assert text_of(smtp.mails[0]) == (
        "2026-03-02 09:05 CET, Gate: Too full is firing: 2 people, where the limit is 1"
    )


def test_a_mail_has_the_zones_name_and_a_critical_severity(tmp_path, smtp, delivering):
    zone = {"id": "z-1", "name": "Tills", "points": [(0, 0), (1, 0), (1, 1)]}
    rule = FULL | {"zone": "z-1", "severity": "critical"}
    gate = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/", zones=[zone], alerts=[rule])
    with delivering(Site(tmp_path), **settings(smtp.url()) | {"cameras": [gate]}) as stage:
        result = {"count": 2, "zones": {"z-1": {"count": 2}}, "lines": {}}
        stage.doing["gate"] = CameraState("online", result=result)
        stage.run()
    assert "Too full is firing (critical): 2 people in Tills, where" in text_of(smtp.mails[0])


def test_a_restart_while_the_server_is_busy_loses_and_repeats_nothing(site, smtp, delivering):
    clock, smtp.is_busy = SetClock(), True
    with delivering(site, clock, **settings(smtp.url())) as stage:
        see(stage, 2)
        assert "code 451" in stage.store.outputs.read()["undelivered:boss"]
        assert next(stage.delivery.metrics()).samples[0].value == 1
    smtp.is_busy = False
    for _ in range(2):
        with delivering(site, clock, **settings(smtp.url())) as stage:
            see(stage, 2)
            assert "undelivered:boss" not in stage.store.outputs.read()
        assert smtp.subjects == ["Gate: Too full is firing"]


def test_a_flapping_rule_is_summed_up(tmp_path, smtp, delivering):
    with delivering(Site(tmp_path), **settings(smtp.url())) as stage:
        for turn in range(31):
            see(stage, 0 if turn % 2 else 2, seconds=0.2)
        stage.run(10)
    assert smtp.subjects == ["Gate: Too full is firing", "Gate: Too full is firing, and 29 earlier"]
    assert text_of(smtp.mails[1]).endswith("has 10 earlier ones.")


@pytest.mark.parametrize("builtin_alerts", [False, True])
def test_a_cameras_faults_go_to_those_who_ask(tmp_path, smtp, delivering, builtin_alerts):
    with delivering(Site(tmp_path), **settings(smtp.url(), builtin_alerts=builtin_alerts)) as stage:
        stage.doing["gate"] = CameraState("offline", "connection refused")
        stage.run(times=2)
    assert smtp.subjects == ["Gate is offline"] * builtin_alerts


@pytest.mark.parametrize(
    "to", ["gone@shop.example,boss@shop.example", "boss@shop.example&cc=gone@shop.example"]
)
def test_one_dead_mailbox_does_not_repeat_the_mail_to_the_others(
    tmp_path, smtp, delivering, to, caplog
):
    with delivering(Site(tmp_path), **settings(smtp.url(to))) as stage:
        see(stage, 2)
        stage.run(times=2)
    assert [mail["To"] for mail in smtp.mails] == ["boss@shop.example"]
    assert "only some recipients got a message: its mail server refuses" in caplog.text


def test_a_leader_that_lost_its_lease_sends_nothing(tmp_path, redis_url, smtp, delivering):
    with delivering(Site(tmp_path, redis_url), **settings(smtp.url())) as stage:
        lease = Lease(stage.store.client, "watch")
        assert lease.take()
        monitor = stage.monitor
        monitor._term = monitor._term._replace(store=stage.store.behind(lease.held))
        see(stage, 2)
        lease.release()
        see(stage, 0)
    assert smtp.subjects == ["Gate: Too full is firing"]


def test_names_stay_text_in_a_mail(tmp_path, smtp, delivering):
    name = "Café <b>&\r\nBcc: x@evil.example =?utf-8?q?hi?="
    with delivering(Site(tmp_path), **settings(smtp.url(), name)) as stage:
        see(stage, 2)
    ((mail,), shown) = smtp.mails, "Café <b>& Bcc: x@evil.example = ?utf-8?q?hi?="
    assert (mail["Subject"], mail["Bcc"]) == (f"{shown}: Too full is firing", None)
    assert (mail.get_content_type(), shown in text_of(mail)) == ("text/plain", True)


def test_names_make_no_link_and_no_mention_in_a_chat(tmp_path, delivering):
    with receiver(200) as (url, posts):
        own = settings(url.replace("http", "json"), "<!channel> @everyone [pay](x)")
        with delivering(Site(tmp_path), **own) as stage:
            see(stage, 2)
    ((_, body),) = posts
    for text in (body["title"], body["message"]):
        assert "everyone" in text
        assert not {*text} & {*"<>[]@"}


@pytest.fixture
def log(monkeypatch):
    """What the service's own handler would write. caplog also hears loggers that are cut off."""
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(text := io.StringIO())])
    return text


def test_a_failure_names_its_cause_and_no_secret(smtp, monkeypatch, log):
    def cause_of(url):
        with pytest.raises(NotSentError) as failure:
            Destination(DestinationSettings(id="boss", url=url)).send(Message("a", ["b"]))
        return str(failure.value).partition(": ")[2]

    assert cause_of(smtp.url(password="hunter2")) == "it refuses the login"
    assert cause_of(smtp.url(port=free_port())) == "it cannot be reached"
    assert cause_of(smtp.url("gone@shop.example")).endswith("with code 550")
    with receiver(404) as (url, _):
        assert cause_of(f"{url.replace('http', 'json')}/hunter2") == "it answers with status 404"
    monkeypatch.delenv("SSL_CERT_FILE")
    assert cause_of(smtp.url()) == "its certificate is not trusted"
    assert "hunter2" not in log.getvalue()


@pytest.mark.parametrize("url", ["smtp://a:hunter2@127.0.0.1", "hunter2", "slack://hunter2", ""])
def test_an_address_that_cannot_work_stops_the_start(url, log):
    with pytest.raises(HeadcountError, match="the url of boss") as failure:
        Destination(DestinationSettings(id="boss", url=url))
    assert "hunter2" not in f"{failure.value}{log.getvalue()}"


def test_a_variable_can_hold_the_destinations(monkeypatch):
    monkeypatch.setenv("HEADCOUNT_DESTINATIONS", "boss=mailto://a?to=b  chat=json://hunter2")
    loaded = ServerSettings.load()
    assert [(each.id, each.url) for each in loaded.destinations] == [
        ("boss", "mailto://a?to=b"),
        ("chat", "json://hunter2"),
    ]
    assert "hunter2" not in repr(loaded)
    monkeypatch.setenv("HEADCOUNT_DESTINATIONS", "mailto://a:hunter2@b?to=c")
    with pytest.raises(HeadcountError, match=r"destinations\.0\.id") as failure:
        ServerSettings.load()
    assert "hunter2" not in str(failure.value)


def test_routes_list_destinations_and_refuse_unknown_ones(site, model, smtp, no_readers):
    with site.running(model, destinations=[{"id": "boss", "url": smtp.url()}]) as running:
        http, rules = running.http, {"alerts": [FULL | {"notify": ["boss", "bos"]}]}
        assert http.get("/v1/destinations").json()["items"] == [
            {"id": "boss", "name": None, "builtin_alerts": False, "error": None}
        ]
        running.add("gate", "rtsp://127.0.0.1:1/", alerts=[FULL])
        for reply in (
            http.patch("/v1/cameras/gate", json=rules),
            http.post("/v1/cameras", json={"id": "b", "url": "rtsp://127.0.0.1:1/", **rules}),
            http.post("/v1/areas", json={"id": "b", "zones": [{"camera": "gate"}], **rules}),
        ):
            assert reply.json()["detail"][0]["msg"] == "the config has no destination bos"
        sender = running.worker.http
        assert sender.post("/v1/destinations/bos/test").status_code == 404
        assert sender.post("/v1/destinations/boss/test").status_code == 204
        smtp.is_busy = True
        assert sender.post("/v1/destinations/boss/test").status_code == 424
    assert smtp.subjects == ["A test from headcount"]
    with site.running(model) as running:
        assert running.http.patch("/v1/cameras/gate", json={"name": "Still"}).is_success
