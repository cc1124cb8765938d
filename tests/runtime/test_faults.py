"""A fault in one part is reported, and holds up no other."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest

from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, HOUR_S
from headcount.history.rollup import Rollup, Series
from headcount.pipeline import Pipeline
from headcount.runtime.expiry import Expiry
from headcount.runtime.monitor import Monitor
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount_models.errors import HeadcountError
from tests.rig import media
from tests.rig.site import SetClock, Site
from tests.rig.waiting import eventually

GATE = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/")
YEAR_S = timedelta(365).total_seconds()

pytestmark = pytest.mark.usefixtures("no_readers")


@pytest.fixture(scope="module")
def picture():
    return media.sample_frames(1)[0][150:278, 240:400]


def probes(service):
    return [service.worker.http.get(f"/{probe}z").status_code for probe in ("health", "ready")]


@pytest.mark.parametrize("error", [RuntimeError, HeadcountError])
def test_a_service_whose_every_frame_fails_is_neither_live_nor_ready(site, model, picture, error):
    def fail(*_):
        raise error("hunter2" if error is RuntimeError else "the GPU has gone")

    with site.running(model, clock := SetClock(), cameras=[GATE]) as service:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Pipeline, "prepare", fail)
            service.show("gate", picture, 0, 0.2, 0.4)
            assert probes(service) == [200, 200]
            clock.wait(5)
            service.show("gate", picture, 0.6)
        assert probes(service) == [503, 503]
        assert "hunter2" not in service.worker.http.get("/healthz").text
        assert service.worker.metric("headcount_task_failures_total", task="inference") == 4
        assert "cannot be analysed" in service.wait_for("gate", "degraded")["error"]
        assert eventually(lambda: service.history("gate"))[0]["coverage"] == 0
        service.show("gate", picture, 0.8, 1)
        assert probes(service) == [200, 200]


def test_a_background_task_that_keeps_failing_fails_the_probes_and_recovers(site, model, caplog):
    with site.running(model, clock := SetClock()) as service:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Monitor, "_readings", lambda *_: 1 / 0)
            eventually(lambda: clock.wait(0.5) or probes(service) == [503, 503])
        eventually(lambda: probes(service) == [200, 200])
    assert "failed with ZeroDivisionError" in caplog.text


def test_inference_never_waits_for_the_database(tmp_path, model, picture):
    with Site(tmp_path).running(model, cameras=[GATE]) as service:
        with service.process.registry.store.database.transaction():
            service.show("gate", picture, *np.arange(6) / 5)
            assert service.http.get("/v1/cameras/gate/heads").json()["frame"] == 4
            eventually(lambda: service.http.get("/v1/events").json()["items"])
        assert service.history("gate", step="day")[0]["observed_s"] == 1


def test_history_queries_wait_or_are_refused_while_counting_goes_on(site, model, picture):
    started, finish = [], threading.Event()

    def status(_):
        return service.http.get("/v1/cameras/gate/history").status_code

    with site.running(model, cameras=[GATE]) as service, ThreadPoolExecutor(20) as clients:
        assert list(clients.map(status, range(20))) == [200] * 20
        registry, service.http.app.state.turns.patience_s = service.process.registry, 0.1
        history = registry.history
        registry.history = lambda: (started.append(1), finish.wait(60), history())[-1]
        replies = [clients.submit(status, number) for number in range(20)]
        eventually(lambda: sum(reply.done() for reply in replies) == 19)
        service.show("gate", picture, 0, 0.2, 0.4)
        assert (len(service.results("gate")), len(started)) == (2, 1)
        finish.set()
        assert sorted(reply.result() for reply in replies) == [200, *[429] * 19]


@pytest.mark.parametrize("restarted", [False, True])
def test_a_clock_a_year_ahead_erases_no_history_and_stops_no_reset(site, restarted):
    shop = AreaSettings(id="shop", doors=[{"camera": "gate", "line": "door"}], reset_at="04:00")
    clock, gate = SetClock("2026-01-05T12:00Z"), Series("gate")
    retention = site.settings(history_days=30, detail_days=7)
    noon = int(clock.now_s)

    def run(seconds):
        stage.after(seconds)
        expiry.run_due(stage.store.history.rows)
        return stage.areas.get("shop").state

    with site.staged(clock, cameras=[GATE], areas=[shop]) as stage:
        stage.store.history.add(HistoryBatch({(gate, noon): Rollup(60, 60, 1)}))
        expiry = Expiry(retention, clock)
        run(0)
        stage.count("gate", 5, 0)
        clock.wait(HOUR_S)
        clock.now_s += YEAR_S
        if restarted:
            clock.__init__("2027-01-05T13:00Z")
            expiry = Expiry(retention, clock)
        run(0), run(60)
        clock.now_s -= YEAR_S
        run(0)
        # A process that starts with the wrong time cannot know better than to reset.
        assert run(HOUR_S).came == (0 if restarted else 5)
        assert stage.store.history.rollups(gate, "minute", [noon, noon + 60]) == [Rollup(60, 60, 1)]
        stage.count("gate", 9, 0)
        assert run(DAY_S).totals == {"in": 0, "out": 0, "since": "2026-01-06T04:00:00.000Z"}


@pytest.mark.slow
def test_stopping_a_thousand_cameras_takes_few_writes_and_loses_nothing(site, model, monkeypatch):
    cameras, calls = [GATE.model_copy(update={"id": f"c{n}"}) for n in range(1000)], []
    # Nothing renews the leases once the tasks have stopped, however slow the machine is.
    monkeypatch.setattr("headcount.fleet.lease.LEASE_S", 600)
    with site.running(model, cameras=cameras, capacity=1000) as service:
        running = eventually(
            lambda: len(held := service.worker.process.analyser.cameras) == 1000 and held, 120
        )
        for task in service.worker.process.supervisor.tasks:
            if task.name != "redis":
                task.stop(10)
        for name, camera in running.items():
            next(camera._ledger.frames)
            camera._ledger.history.note(60, {Series(name): Rollup(1)})
        if site.is_fleet:
            client = type(service.process.registry.store.client)
            send = client.send
            monkeypatch.setattr(client, "send", lambda *args: calls.append(1) or send(*args))
        else:
            connection = service.process.registry.store.database._connection
            connection.set_trace_callback(lambda sql: sql == "COMMIT" and calls.append(1))
    # Each commit waits for the disk, so there must not be one for each camera.
    assert 0 < len(calls) < (3 * len(cameras) if site.is_fleet else 10)
    with site.store() as store:
        for name in ("c0", "c500", "c999"):
            assert next(store.ledger(name).frames) == 1
            assert store.history.rollups(Series(name), "minute", [60, 120]) == [Rollup(1)]
