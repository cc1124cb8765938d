"""Severities, acknowledgements, and names in the metrics."""

from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from headcount.api.app import create_app
from headcount.events import Acknowledgement, new_event
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from headcount.store.protocols import KEPT_EVENTS
from tests.rig.service import Service
from tests.rig.site import SECRET, SetClock, Site, Started
from tests.rig.waiting import eventually

URL = "rtsp://127.0.0.1:1/"
EMPTY = {"id": "empty", "below": 1, "for_s": 0, "severity": "critical"}
GATE = CameraSettings(id="gate", name='North "gate"', url=URL, alerts=[EMPTY])
NOTE = "Jörg is on his way\n<b>now</b>"
MINE = {"by": "local", "time": "2026-01-05T09:00:00.000Z", "note": NOTE}


@contextmanager
def serving(site):
    with site.staged(SetClock("2026-01-05T09:00Z")) as stage:
        process = stage.process()
        process.metrics.sources.append(stage.registry.metrics)
        settings = site.settings(role="api" if site.is_fleet else "all")
        yield stage, Started(process, TestClient(create_app(process, settings), "http://localhost"))


def see(stage, count):
    stage.doing["gate"] = CameraState("online", result={"count": count, "zones": {}, "lines": {}})
    stage.after(0)


def firing(service):
    return service.http.get("/v1/alerts").json()["items"]


def acknowledge(service, event, **body):
    return service.http.post(f"/v1/events/{event['id']}/acknowledge", json=body or None)


def test_the_first_acknowledgement_stays_with_its_firing_alone(site):
    with serving(site) as (stage, service):
        stage.registry.add(GATE)
        see(stage, 0)
        (fired,) = firing(service)
        assert fired["severity"] == "critical"
        handled = fired | {"acknowledged": MINE}
        assert acknowledge(service, fired, note=f" {NOTE} ").json() == handled
        stage.after(60)
        assert acknowledge(service, fired, note=NOTE).json() == handled
        assert acknowledge(service, fired, note="Mine").status_code == 409
        assert firing(service) == [handled]

        for count in (1, 0):
            see(stage, count)
        status, first, resolved, again = service.http.get("/v1/events").json()["items"]
        assert first == handled == service.http.get(f"/v1/events/{fired['id']}").json()
        assert firing(service) == [again]
        assert "acknowledged" not in again
        for event, refusal in (status, 409), (resolved, 409), ({"id": 10**30}, 404):
            assert acknowledge(service, event).status_code == refusal
        assert acknowledge(service, again, note="x" * 1001).status_code == 422
        see(stage, 1)
        assert acknowledge(service, again).json()["acknowledged"]["note"] == ""


def test_an_alert_that_outlasts_its_event_can_be_acknowledged(site):
    with serving(site) as (stage, service):
        stage.registry.add(GATE)
        see(stage, 0)
        log = stage.store.events
        numbers = range(log.next_id(), log.next_id() + KEPT_EVENTS)
        log.append([new_event(n, "status", 0) for n in numbers], log.alerts(), log.statuses())
        acknowledge(service, *firing(service), note=NOTE)
        assert firing(service)[0]["acknowledged"] == MINE


def test_only_the_newest_acknowledgements_are_kept(site, monkeypatch):
    for store in ("sqlite", "redis"):
        monkeypatch.setattr(f"headcount.store.{store}.acknowledgements.KEPT_EVENTS", 3)
    with site.store() as store:
        for event in range(7, 12):
            store.acknowledgements.add(event, Acknowledgement(**MINE))
    with site.store() as store:
        assert store.acknowledgements.of(range(20)) == dict.fromkeys((9, 10, 11), MINE)


def test_acknowledgements_are_in_a_backup(site, command, tmp_path):
    with serving(site) as (stage, service):
        stage.registry.add(GATE)
        see(stage, 0)
        handled = acknowledge(service, *firing(service), note=NOTE).json()
        assert not command("backup", tmp_path / "backup", *site.flags).failed
    other = Site(tmp_path / "other", site.given.get("redis_url"))
    assert not command("restore", tmp_path / "backup", *other.flags).failed
    with serving(other) as (_, service):
        assert firing(service) == [handled]


def test_acknowledgements_move_to_a_fleet(redis_url, command, tmp_path):
    single, fleet = Site(tmp_path), Site(tmp_path, redis_url)
    with serving(single) as (stage, service):
        stage.registry.add(GATE)
        see(stage, 0)
        handled = acknowledge(service, *firing(service), note=NOTE).json()
    run = command("cameras", "migrate", *single.flags, *fleet.flags, HEADCOUNT_SECRET_KEY=SECRET)
    assert not run.failed, run.stderr
    with serving(fleet) as (_, service):
        assert firing(service) == [handled]


def test_an_acknowledgement_survives_a_kill_straight_after_its_reply(tmp_path):
    with Service(tmp_path, token="sesame") as service:
        service.add("gate", URL)
        key = service.http.post("/v1/keys", json={"id": "desk", "role": "operator"}).json()["key"]
        service.http.headers["Authorization"] = f"Bearer {key}"
        handled = acknowledge(service, *eventually(lambda: firing(service)), note=NOTE).json()
        service.process.kill()
    assert handled["acknowledged"]["by"] == "desk"
    with Service(tmp_path, token="sesame") as service:
        assert firing(service) == [handled]


@pytest.mark.parametrize("rule", [EMPTY, {"id": "empty", "below": 1, "for_s": 0}])
def test_the_metrics_give_names_and_severities(tmp_path, rule):
    with serving(Site(tmp_path)) as (stage, service):
        stage.registry.add(GATE)
        stage.areas.add(AreaSettings(id="hall", zones=[{"camera": "gate"}], alerts=[rule]))
        see(stage, 0)
        assert service.metric("headcount_camera_info", camera="gate", name=GATE.name) == 1
        assert service.metric("headcount_area_info", area="hall", name="hall") == 1
        severity = rule.get("severity", "warning")
        assert service.metric("headcount_alert_firing", area="hall", severity=severity) == 1
        assert service.metric("headcount_alert_firing", camera="gate", severity="critical") == 1
