"""A figure that is old or incomplete never passes for a right one, on either store."""

import time
from datetime import datetime
from functools import partial

import numpy as np
import pytest

from headcount.pipeline import Pipeline
from headcount.results import ShapeKey
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit
from tests.rig import media
from tests.rig.site import SetClock
from tests.rig.waiting import eventually

EVERYWHERE = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
DOOR = {"id": "door", "points": [[0.5, 0], [0.5, 1]]}
GATE = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/", zones=[EVERYWHERE], lines=[DOOR])


@pytest.fixture(scope="module")
def people():
    return media.sample_frames(1)[0][120:360, 220:540]


@pytest.fixture(scope="module")
def lawn():
    return media.sample_frames(1)[0][336:, :320]


@pytest.mark.slow
def test_twelve_cameras_that_get_too_few_turns_have_low_coverage_and_an_alert(
    site, model, small_clip, monkeypatch
):
    prepare, clock, reid = Pipeline.prepare, SetClock(), []

    def slowly(pipeline, frame):
        time.sleep(0.05 * model.workers)
        reid.append((job := prepare(pipeline, frame)).settings.reid)
        return job

    def firing():
        clock.wait(0.2)
        return [each["alert"] for each in service.http.get("/v1/alerts").json()["items"]]

    monkeypatch.setattr(Pipeline, "prepare", slowly)
    cameras = [CameraSettings(id=f"c{n}", url=str(small_clip), fps=25) for n in range(12)]
    with site.running(model, clock, cameras=cameras) as service:
        eventually(lambda: firing() == ["overloaded"] * 12, 90)
        (day, *_) = eventually(
            lambda: [p for p in service.history("c0", step="day") if p["mean"] is not None]
        )
        assert 0 < day["coverage"] < 0.3
        assert service.metric("headcount_alert_firing", camera="c0", builtin="true") == 1
        eventually(lambda: not reid[-1])
        assert (reid[0], service.worker.metric("headcount_shedding") > 0) == (True, True)


def test_time_offline_lowers_coverage(site, model, no_readers, people):
    clock = SetClock()
    with site.running(model, clock, cameras=[GATE]) as service:
        service.show("gate", people, *np.arange(6) / 5)
        (camera := service.running("gate"))._connection.on_failure("unplugged")
        clock.wait(3)
        eventually(lambda: camera._recorder._checked_s == 3)
    with site.running(model, cameras=[GATE]) as service:
        for shape in ({}, {"zone": "all"}, {"line": "door"}):
            assert service.history("gate", step="day", **shape)[0]["coverage"] == 5 / 20


def test_a_result_that_waited_has_its_true_age_and_is_not_fresh(site, model, no_readers, people):
    with site.running(model, cameras=[GATE]) as service:
        service.show("gate", people, 0, 0.2, 0.4, age_s=7)
        newest = service.results("gate")[-1]
        assert time.time() - datetime.fromisoformat(newest["time"]).timestamp() > 7
        assert service.http.get("/v1/cameras/gate/heads").status_code == 503
        assert service.worker.metric("headcount_latency_seconds_bucket", le="5.0") == 0
        assert service.worker.metric("headcount_latency_seconds_count") == 2


@pytest.mark.parametrize("blackout", ["black", "silent", "disconnected"])
def test_the_frame_from_before_a_blackout_is_not_published_after_it(
    site, model, no_readers, people, blackout
):
    with site.running(model, cameras=[GATE]) as service:
        service.show("gate", people, 0, 0.2, 0.4)
        if blackout == "black":
            service.show("gate", np.zeros_like(people), *np.arange(0.6, 9, 0.9))
        elif blackout == "disconnected":
            service.running("gate")._connection.on_failure("unplugged")
        before = len(service.results("gate"))
        back_s = 2 if blackout == "disconnected" else 9
        service.show("gate", people, back_s, back_s + 0.2, back_s + 0.4)
        assert [each["pts"] for each in service.results("gate")[before:]] == [back_s, back_s + 0.2]


def test_visits_that_a_restart_cut_off_are_ended(site, model, no_readers, people, lawn):
    with site.running(model, cameras=[GATE]) as service:
        service.show("gate", people, *np.arange(12) / 5)
        full = service.results("gate")[-1]["zones"]["all"]
    with site.running(model, cameras=[GATE]) as service:
        service.show("gate", lawn, 0, 0.2)
        empty = service.results("gate")[-1]["zones"]["all"]
    assert (full["in"] > 0, full["out"]) == (True, 0)
    assert (empty["count"], empty["in"], empty["out"]) == (0, full["in"], full["in"])


def test_a_lines_totals_swap_with_it_while_it_runs_and_while_it_does_not(site, model, no_readers):
    def ways():
        metric = partial(service.metric, "headcount_line_crossings_total")
        return metric(direction="in"), metric(direction="out")

    with site.store() as store:
        store.catalogue.change(lambda: Edit([GATE]))
        counted = {"in": 7, "out": 2, "since": "monday", "heading_deg": 90}
        store.ledger("gate").save({ShapeKey("line", "door"): counted})
    with site.running(model) as service:
        service.running("gate")
        assert ways() == (7, 2)
        swapped = DOOR | {"points": DOOR["points"][::-1]}
        assert service.http.patch("/v1/cameras/gate", json={"lines": [swapped]}).is_success
        eventually(lambda: ways() == (2, 7))
    with site.running(model, cameras=[GATE]) as service:
        eventually(lambda: ways() == (7, 2))


def test_a_reset_can_say_how_many_are_inside(site, model, no_readers, lawn):
    shop = AreaSettings(id="shop", doors=[{"camera": "gate", "line": "door"}])
    with site.running(model, cameras=[GATE], areas=[shop]) as service:

        def count_after(**body):
            service.show("gate", lawn, time.monotonic(), time.monotonic() + 0.2)
            return service.http.post("/v1/areas/shop/reset", **body).json()["count"]

        eventually(lambda: count_after(json={"count": 7}) == 7)
        eventually(lambda: count_after() == 0)
        for wrong in (-1, 1.5, "7", True):
            reply = service.http.post("/v1/areas/shop/reset", json={"count": wrong})
            assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", "count"])
