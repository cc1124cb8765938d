import json
import threading
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime

from headcount.live.registry import Registry
from headcount.live.scheduler import Scheduler
from headcount.settings.camera import CameraSettings
from headcount.store.database import Database
from tests.rig.waiting import eventually


class Hindered:
    """The real back end, with something done before each frame."""

    def __init__(self, backend, before):
        self._backend, self._before, self.locate = backend, before, backend.locate

    def encode(self, picture):
        self._before()
        return self._backend.encode(picture)


def test_c11_a_slow_model_is_shared_evenly_and_drops_are_counted(model, mediamtx, tmp_path):
    slow = replace(model, backend=Hindered(model.backend, lambda: time.sleep(0.15)))
    settings = [CameraSettings(id=f"cam{n}", url=mediamtx.url("small")) for n in range(4)]
    with (
        closing(Database(tmp_path)) as database,
        closing(Registry(slow, database, None, settings)) as registry,
    ):
        cameras = registry.cameras()
        eventually(lambda: all(camera.fresh() for camera in cameras))
        before = [camera.figures().frames for camera in cameras]
        eventually(lambda: cameras[0].figures().frames >= before[0] + 15, 60)
        shares = [
            camera.figures().frames - start for camera, start in zip(cameras, before, strict=True)
        ]
        assert max(shares) - min(shares) <= 2
        for camera in cameras:
            assert camera.figures().dropped["overload"] >= 15
            # With a queue, results would be 0.2 s apart and ever older: 6 s by now.
            newest = json.loads(camera.feed.after(None).entries[-1].json)
            assert time.time() - datetime.fromisoformat(newest["time"]).timestamp() < 3


def test_c11_an_eager_owner_gets_one_turn_with_its_newest_job():
    done, release = [], threading.Event()
    with closing(Scheduler()) as scheduler:
        scheduler.submit("busy", release.wait)
        displaced = [
            scheduler.submit(job[0], lambda job=job: done.append(job))
            for job in ["a1", "b1", "a2", "c1", "a3"]
        ]
        release.set()
        eventually(lambda: len(done) == 3)
    assert done == ["a3", "b1", "c1"]
    assert displaced == [False, False, True, False, True]


def test_a_frame_that_fails_is_counted_and_stops_nothing(model, small_clip, tmp_path):
    faults = [RuntimeError("out of memory")]

    def fail_once():
        if faults:
            raise faults.pop()

    flaky = replace(model, backend=Hindered(model.backend, fail_once))
    settings = [CameraSettings(id="cam", url=str(small_clip))]
    with (
        closing(Database(tmp_path)) as database,
        closing(Registry(flaky, database, None, settings)) as registry,
    ):
        eventually(registry.get("cam").fresh)
        assert registry.get("cam").figures().dropped["error"] == 1
