import threading
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np

from headcount.runtime.pace import Pace
from headcount.runtime.scheduler import Scheduler
from headcount.settings.camera import CameraSettings
from tests.rig import media
from tests.rig.site import Site
from tests.rig.waiting import eventually


class Hindered:
    """The real back end, with something done before each frame."""

    def __init__(self, backend, before):
        self._backend, self._before, self.locate = backend, before, backend.locate

    def encode(self, picture):
        self._before()
        return self._backend.encode(picture)


def test_a_slow_model_is_shared_evenly_and_drops_are_counted(model, mediamtx, tmp_path):
    slow = replace(model, backend=Hindered(model.backend, lambda: time.sleep(0.3)), workers=2)
    settings = [CameraSettings(id=f"cam{n}", url=mediamtx.url("small")) for n in range(4)]

    def age_s(camera):
        newest = service.http.get(f"/v1/cameras/{camera.settings.id}/frames").json()["items"][-1]
        return time.time() - datetime.fromisoformat(newest["time"]).timestamp()

    with Site(tmp_path).running(slow, cameras=settings) as service:
        cameras = [service.running(each.id) for each in settings]
        eventually(lambda: all(camera.fresh() for camera in cameras))
        before = [camera.entry().state.frames for camera in cameras]
        eventually(lambda: cameras[0].entry().state.frames >= before[0] + 15, 60)
        shares = [
            camera.entry().state.frames - start
            for camera, start in zip(cameras, before, strict=True)
        ]
        assert max(shares) - min(shares) <= 2
        for camera in cameras:
            assert camera.entry().state.dropped["overload"] >= 15
            assert camera.entry().state.overloaded
            assert 0 < camera.pace.fps < 2.5
            # With a queue, results would be 0.2 s apart and ever older: 6 s by now.
            eventually(lambda camera=camera: age_s(camera) < 3)


def test_cameras_with_a_line_or_a_rule_keep_their_rate_and_none_starves(model, mediamtx, tmp_path):
    slow = replace(model, backend=Hindered(model.backend, lambda: time.sleep(0.2)), workers=2)
    line = {"lines": [{"id": "door", "points": [[0, 0.5], [1, 0.5]]}]}
    rule = {"alerts": [{"id": "crowd", "above": 50}]}
    settings = [
        CameraSettings(id=f"cam{n}", url=mediamtx.url("small"), reid=False, **shapes)
        for n, shapes in enumerate([{}] * 4 + [line, rule])
    ]
    with Site(tmp_path).running(slow, cameras=settings) as service:
        cameras = [service.running(each.id) for each in settings]

        def frames():
            return np.array([camera.entry().state.frames for camera in cameras])

        eventually(lambda: frames().all())
        before = frames()
        eventually(lambda: (frames() - before)[:4].min() >= 3, 60)
        shares = frames() - before
    assert shares[4:].min() > 1.5 * shares[:4].max()


def call_each(jobs):
    for job in jobs:
        job()


def test_one_thread_takes_the_jobs_that_piled_up_in_batches_and_in_order():
    batches, release = [], threading.Event()
    scheduler = Scheduler(1, lambda jobs: batches.append(jobs) or release.wait(), 64)
    with closing(scheduler):
        scheduler.submit(0, 0)
        eventually(lambda: batches)
        for owner in range(100):
            scheduler.submit(owner, owner)
        release.set()
        eventually(lambda: len(batches) == 3)
    assert batches == [[0], list(range(64)), list(range(64, 100))]


def test_an_eager_owner_gets_one_turn_with_its_newest_job():
    done, release = [], threading.Event()
    with closing(Scheduler(1, call_each)) as scheduler:
        scheduler.submit("busy", release.wait)
        displaced = [
            scheduler.submit(job[0], lambda job=job: done.append(job))
            for job in ["a1", "b1", "a2", "c1", "a3"]
        ]
        release.set()
        eventually(lambda: len(done) == 3)
    assert done == ["a3", "b1", "c1"]
    assert displaced == [False, False, True, False, True]


def test_owners_run_side_by_side_but_none_beside_itself():
    started, release = [], threading.Event()

    def job(name):
        return lambda: (started.append(name), release.wait())

    with closing(Scheduler(3, call_each)) as scheduler:
        scheduler.submit("a", job("a1"))
        eventually(lambda: started)
        scheduler.submit("a", job("a2"))
        scheduler.submit("b", job("b1"))
        eventually(lambda: "b1" in started)
        side_by_side = list(started)
        release.set()
        eventually(lambda: "a2" in started)
    assert side_by_side == ["a1", "b1"]


def test_overload_shows_over_http_and_in_the_log(service, mediamtx, tmp_path):
    # No processor analyses 100 such frames a second. Finer noise would be a picture fault.
    noise = np.random.default_rng(0).integers(0, 255, (50, 15, 27, 3), np.uint8)
    clip = media.write_video(
        tmp_path / "fast.mp4", list(noise.repeat(48, 1).repeat(48, 2)), fps=100
    )
    with mediamtx.publishing("fast", clip) as url:
        assert not service.add("eager", url, fps=0)["overloaded"]
        eventually(lambda: service.camera("eager")["overloaded"], 60)
        assert service.metric("headcount_camera_overloaded", camera="eager") == 1
        service.wait_for_log("camera eager: the machine is overloaded")
        eventually(lambda: service.camera("eager")["analysed_fps"] > 0)
        assert service.metric("headcount_stage_seconds_sum", stage="encoder") > 0


def test_a_burst_is_no_overload_and_an_overload_passes():
    now_s = 100.0
    pace = Pace(lambda: now_s)
    for _ in range(50):
        pace.note_drop()
    assert not pace.overloaded
    for _ in range(6):
        now_s += 0.5
        pace.note_drop()
        pace.note_result()
    assert (pace.overloaded, pace.fps) == (True, 2)
    now_s += 11
    assert (pace.overloaded, pace.fps) == (False, 0)


def test_a_frame_that_fails_is_counted_and_stops_nothing(model, small_clip, tmp_path):
    faults = [RuntimeError("out of memory")]

    def fail_once():
        if faults:
            raise faults.pop()

    flaky = replace(model, backend=Hindered(model.backend, fail_once))
    settings = [CameraSettings(id="cam", url=str(small_clip))]
    with Site(tmp_path).running(flaky, cameras=settings) as service:
        eventually(service.running("cam").fresh)
        assert service.running("cam").entry().state.dropped["error"] == 1
