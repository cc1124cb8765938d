"""Two workers share a folder of pictures, and a test says which of them holds the camera."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from headcount.events import Update
from headcount.jobs.job import INTERRUPTED, Context, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.store.pictures import NoRoomError, PictureStore
from headcount_models.errors import HeadcountError
from tests.rig.site import SetClock
from tests.rig.waiting import eventually


def _endless(job):
    job.report(0.5, "halfway")
    while True:
        job.wait()


@job_kind("frames", Priority.HIGH, restarts=1)
def urgent(job):
    _endless(job)


@job_kind("frames", Priority.LOW)
def idle(job):
    _endless(job)


@job_kind("frames", Priority.LIVE, backlog=8)
def watching(job):
    for frame, _ in job.frames(job.status.arguments["end_s"]):
        if isinstance(frame, Exception):
            raise frame
        job.keep(seen=[*job.status.result.get("seen", []), frame])


@pytest.fixture
def workers(tmp_path):
    clock = SetClock("1970-01-01T00:00Z")

    def worker(**cameras):
        pictures, analyser = PictureStore(tmp_path, 7, 1 << 20), SimpleNamespace(cameras=cameras)
        return Jobs([urgent, idle, watching], Context(analyser, pictures, None, None, clock))

    with closing(worker(door=True)) as holder, closing(worker()) as other:
        yield holder, other


def submitted(jobs, kind, **status):
    files = jobs.context.pictures.create("door", "frames", 1.0)
    jobs.submit(kind, files, Status(**{"arguments": {"end_s": 60}} | status))
    return files


def move(old, new):
    old.context.analyser.cameras, new.context.analyser.cameras = {}, {"door": True}
    new.tend()
    old.tend()


def test_jobs_take_turns_by_priority_and_then_by_age(workers):
    jobs, _ = workers
    queue = [(kind, submitted(jobs, kind)) for kind in (urgent, idle, urgent, watching)]

    def states():
        return " ".join(jobs.status(*each).state for each in queue)

    assert states() == "running waiting waiting running"
    assert (jobs.status(*queue[0]).progress, jobs.status(*queue[0]).stage) == (0.5, "halfway")
    jobs.cancel(*queue[0])
    assert states() == "cancelled waiting running running"
    jobs.delete(queue.pop(2)[1])
    assert states() == "cancelled running running"
    assert jobs.status(urgent, submitted(jobs, urgent)).state == "running"


def test_a_job_moves_with_its_camera_as_often_as_its_kind_may(workers):
    one, other = workers
    files = submitted(one, urgent)
    (first,) = one.unfinished(urgent)
    move(one, other)
    first.await_end(30)
    assert (first.running, other.status(urgent, files).state) == (False, "running")
    eventually(lambda: one.status(urgent, files).attempts == 2)
    move(other, one)
    assert {each.status(urgent, files).error for each in workers} == {INTERRUPTED}


def test_any_worker_submits_and_cancels(workers):
    holder, other = workers
    files = submitted(other, idle)
    assert other.status(idle, files).state == "waiting"
    holder.tend()
    (job,) = holder.unfinished(idle)
    job.await_start(30)
    other.cancel(idle, files)
    holder.tend()
    job.await_end(30)
    assert (job.running, holder.status(idle, files).state) == (False, "cancelled")


def test_a_job_gets_its_cameras_frames_from_its_start_to_its_end(workers):
    jobs, _ = workers
    files = submitted(jobs, watching, start_s=15)
    for second in range(10, 80, 10):
        jobs.context.clock.wait(10)
        jobs.tend()
        for camera in "door", "gate":
            jobs.on_result(Update(camera, analysed=second))
    status = eventually(lambda: (now := jobs.status(watching, files)).ended and now)
    assert (status.state, status.result) == ("done", {"seen": [20, 30, 40, 50, 60]})


@pytest.mark.parametrize(
    ("error", "told"),
    [(HeadcountError("why"), "why"), (KeyError("secret"), "the log has the cause")],
)
def test_a_failure_is_told_on_a_full_disk_and_stored_later(workers, monkeypatch, error, told):
    def refuse(*_):
        raise NoRoomError

    holder, other = workers
    files = submitted(holder, watching)
    with monkeypatch.context() as full:
        full.setattr(Status, "write", refuse)
        holder.on_result(Update("door", analysed=error))
        assert eventually(lambda: holder.status(watching, files).error) == told
    holder.tend()
    assert other.status(watching, files).error == told
