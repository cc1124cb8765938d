"""Alerts and events, from how cameras are doing to what either store keeps."""

import pytest

from headcount.events import new_event
from headcount.runtime import monitor
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from headcount.store.protocols import KEPT_EVENTS
from tests.rig.site import SetClock

FULL = {"id": "full", "above": 10, "for_s": 2}


def camera(name="gate", *alerts):
    return CameraSettings(id=name, url="rtsp://camera.example/live", alerts=list(alerts))


def seeing(count, **more):
    return CameraState("online", result={"count": count, "zones": {}, "lines": {}}, **more)


def hold(stage, seconds, **doing):
    stage.doing |= doing
    stage.after(0)
    stage.after(seconds)


def firing(stage):
    return {(key.camera, key.alert) for key, event in stage.store.events.alerts().items() if event}


def alerts(stage):
    return [event for event in stage.store.events.recent() if event["type"] == "alert"]


def test_an_alert_fires_once_across_a_restart_and_clears_when_it_is_deleted(site):
    with site.staged() as stage:
        stage.registry.add(camera("gate", FULL))
        hold(stage, 2, gate=seeing(11))
    with site.staged() as stage:
        for _ in range(3):
            hold(stage, 1, gate=seeing(11))
            assert firing(stage) == {("gate", "full")}
        stage.registry.change("gate", lambda _: camera())
        stage.after(0)
        first, second = alerts(stage)
    assert (first["state"], first["value"], second["state"]) == ("firing", 11, "resolved")
    assert first["text"] == "gate: alert full is firing: 11 people, where the limit is 10"
    assert first["id"] < second["id"]


def test_an_alert_goes_on_firing_after_a_restart_though_its_event_is_no_longer_kept(site):
    with site.staged(cameras=[camera("gate", FULL)]) as stage:
        hold(stage, 2, gate=seeing(11))
        log, (fired,) = stage.store.events, alerts(stage)
        numbers = range(log.next_id(), log.next_id() + KEPT_EVENTS)
        log.append([new_event(n, "status", 0) for n in numbers], log.alerts(), log.statuses())
    with site.staged(cameras=[camera("gate", FULL)]) as stage:
        hold(stage, 9, gate=seeing(11))
        assert len(stage.store.events.recent()) == KEPT_EVENTS
        assert not alerts(stage)
        assert list(filter(None, stage.store.events.alerts().values())) == [fired]
        hold(stage, 2, gate=seeing(0))
        assert [event["state"] for event in alerts(stage)] == ["resolved"]


def test_overloaded_is_built_in_and_a_users_rule_of_that_id_keeps_working(site):
    own = camera("own", FULL | {"id": "overloaded"})
    with site.staged(cameras=[camera(), own]) as stage:
        hold(stage, 3, gate=seeing(1, overloaded=True), own=seeing(1, overloaded=True))
        assert firing(stage) == {("gate", "overloaded")}
        hold(stage, 3, gate=seeing(1), own=seeing(11))
        assert firing(stage) == {("own", "overloaded")}
        assert [event["value"] for event in alerts(stage) if event["camera"] == "own"] == [11]


def test_a_check_that_raises_is_named_once_and_the_other_cameras_are_checked(site, caplog):
    of_camera = monitor.alerts.of_camera

    def faulty(settings, state, **hours):
        if settings.id == "bad":
            raise ZeroDivisionError
        return of_camera(settings, state, **hours)

    with site.staged(cameras=[camera("bad", FULL), camera("good", FULL)]) as stage:
        hold(stage, 2, bad=seeing(11))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(monitor.alerts, "of_camera", faulty)
            hold(stage, 2, bad=seeing(0), good=seeing(11))
        assert firing(stage) == {("bad", "full"), ("good", "full")}
        assert caplog.text.count("camera bad: its alerts cannot be checked") == 1
        hold(stage, 2)
        assert firing(stage) == {("good", "full")}


def test_anyone_after_closing_fires_by_local_time_and_clears_at_opening_even_if_blind(site):
    night = {"id": "night", "above": 0, "for_s": 2, "hours": "22:00-06:00"}
    hall = AreaSettings(id="hall", zones=[{"camera": "gate"}], alerts=[night], timezone="UTC")
    with site.staged(SetClock("2026-01-05T21:59+01:00"), timezone="Europe/Berlin") as stage:
        stage.registry.add(camera("gate", night))
        stage.areas.add(hall)
        hold(stage, 60, gate=seeing(1))
        assert not firing(stage)
        stage.after(2)
        assert firing(stage) == {("gate", "night")}
        stage.after(3600)
        stage.after(2)
        assert firing(stage) == {("gate", "night"), (None, "night")}
        hold(stage, 7 * 3600, gate=CameraState())
        assert firing(stage) == {(None, "night")}
        assert alerts(stage)[-1]["text"] == "gate: alert night is resolved: its hours are over"


def test_raising_the_limit_above_the_value_clears_an_alert_also_across_a_restart(site):
    def limit(above):
        stage.registry.change("gate", lambda _: camera("gate", FULL | {"above": above}))

    with site.staged() as stage:
        stage.registry.add(camera("gate", FULL))
        hold(stage, 2, gate=seeing(20))
        limit(19)
        hold(stage, 2, gate=seeing(20))
        hold(stage, 2, gate=seeing(18))
        assert firing(stage), "the new limit was passed too, so its margin holds"
        limit(18.5)
        hold(stage, 0, gate=CameraState("connecting"))
        assert firing(stage), "nothing is known"
    with site.staged() as stage:
        hold(stage, 0, gate=seeing(18))
        assert not firing(stage)
        assert [event["state"] for event in alerts(stage)] == ["firing", "resolved"]
