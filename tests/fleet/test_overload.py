"""Workers on a real Redis, whose machines hold fewer cameras than their capacity says."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from headcount.fleet.worker import Worker
from headcount.runtime.shedding import Shedding
from headcount.settings.camera import CameraSettings
from headcount.status import CameraEntry, CameraState
from tests.rig.site import Site


class Machine:
    """An analyser that is overloaded while it has more cameras than `fit`, and for 10 s after."""

    def __init__(self, fit, clock):
        self.fit, self.cameras, self.taken, self._clock = fit, {}, 0, clock
        self.groups, self.shedding, self._dropped_s = Mock(), Shedding(), -99

    @property
    def overloaded(self):
        if len(self.cameras) > self.fit:
            self._dropped_s = self._clock.run_s
        return self._clock.run_s - self._dropped_s < 10

    def start(self, settings, _):
        entry, self.taken = CameraEntry(settings, CameraState(), {}), self.taken + 1
        self.cameras[settings.id] = SimpleNamespace(
            settings=settings, pace=self, entry=lambda: entry
        )

    def stop(self, names):
        self.cameras = {name: each for name, each in self.cameras.items() if name not in names}

    def change(self, _):
        pass


class Fleet:
    def __init__(self, stage):
        self.stage, self.machines, self.workers, self._cameras = stage, [], [], 0

    def join(self, fit):
        clock = self.stage.clock
        self.machines.append(machine := Machine(fit, clock))
        worker = Worker(
            machine, self.stage.store, Mock(), url="", capacity=16, clock=clock.steady_s
        )
        self.workers.append(worker)
        worker.round()

    def add(self, number, **more):
        for _ in range(number):
            self._cameras += 1
            url = "rtsp://127.0.0.1:1/"
            self.stage.registry.add(CameraSettings(id=f"c{self._cameras}", url=url, **more))

    def after(self, rounds, each_s=2):
        for _ in range(rounds):
            self.stage.clock.wait(each_s)
            for worker in self.workers:
                worker.round()
        return [len(machine.cameras) for machine in self.machines]

    @property
    def moves(self):
        return sum(machine.taken for machine in self.machines) - self._cameras


@pytest.fixture
def fleet(tmp_path, redis_url):
    with Site(tmp_path, redis_url).staged() as stage:
        yield Fleet(stage)


def test_an_overloaded_worker_takes_no_more_and_keeps_what_nobody_has_room_for(fleet):
    fleet.join(fit=2)
    fleet.add(4)
    assert fleet.after(2) == [4]
    fleet.add(1)
    fleet.add(1, group="floor")
    assert fleet.after(30) == [4]
    fleet.join(fit=16)
    assert fleet.after(40) == [2, 4]


def test_cameras_go_to_the_worker_that_has_room_and_stay_there(fleet):
    fleet.join(fit=2)
    fleet.join(fit=16)
    fleet.add(10)
    assert fleet.after(2) == [5, 5]
    assert (fleet.after(40), fleet.moves) == ([2, 8], 3)
    assert (fleet.after(30, each_s=3600), fleet.moves) == ([2, 8], 3)


def test_a_short_overload_moves_nothing(fleet):
    fleet.join(fit=3)
    fleet.join(fit=3)
    fleet.add(4)
    for fit in (3, 1, 3, 1, 3):
        fleet.machines[0].fit = fit
        assert fleet.after(3 if fit == 1 else 25) == [2, 2]
    assert fleet.moves == 0


def test_a_camera_too_many_for_the_fleet_is_moved_ever_more_rarely(fleet):
    fleet.join(fit=2)
    fleet.join(fit=2)
    fleet.add(5)
    fleet.after(40)
    moves = []
    for _ in range(2):
        assert sorted(fleet.after(150, each_s=120)) in ([2, 3], [2, 2])
        moves.append(fleet.moves)
    assert moves[1] - moves[0] <= 2 < moves[0] <= 10


def test_a_worker_that_has_recovered_takes_the_cameras_that_nobody_holds(fleet):
    fleet.join(fit=1)
    fleet.join(fit=16)
    fleet.add(4)
    assert fleet.after(20) == [1, 3]
    fleet.machines[0].fit = 16
    fleet.workers.pop().leave()
    assert fleet.after(50) == [4, 0]
