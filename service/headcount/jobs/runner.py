"""Runs the stored jobs of the cameras that this process holds.

The stored status decides: a job runs for as long as that is its own and has not ended. So a
restart, a camera that moves and a request to another worker all take the same way.
"""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from headcount.events import Update
from headcount.jobs.job import INTERRUPTED, Context, Job, Kind, Priority
from headcount.jobs.status import Status
from headcount.outputs.sink import Sink
from headcount.store.pictures import GoneError, NoRoomError, PictureSet

_START_S, _STOP_S, _CLOSE_S = 5.0, 30.0, 2.0


class Jobs(Sink):
    """The background jobs of a process. Any thread may call it.

    Attributes:
        admitting: Held from checking that a new job is allowed until it is submitted.
    """

    def __init__(self, kinds: Sequence[Kind], context: Context) -> None:
        self._kinds, self.context, self._closed = kinds, context, False
        self.admitting, self._lock = threading.Lock(), threading.RLock()
        # By kind and set, from the oldest. Replaced, never changed, so that reading needs no lock.
        self._jobs: Mapping[tuple[str, str], Job] = {}

    def submit(self, kind: Kind, files: PictureSet, status: Status) -> None:
        """It takes the place of the last of its kind. If it can start, it is then under way."""
        with self._lock:
            status.write(files, kind.name)
            self.status(kind, files)
            job = self._jobs.get((kind.name, files.id))
        if job:
            job.await_start(_START_S)

    def status(self, kind: Kind, files: PictureSet) -> Status | None:
        with self._lock:
            stored = self._follow(kind, files)
            self._start_due()
            return job.status if (job := self._jobs.get((kind.name, files.id))) else stored

    def cancel(self, kind: Kind, files: PictureSet) -> None:
        """End it now. What it has stored stays."""
        with self._lock:
            if not (status := self._follow(kind, files)) or status.ended:
                return
            if not (job := self._jobs.get((kind.name, files.id))) or not job.running:
                self.submit(kind, files, status.model_copy(update={"state": "cancelled"}))
                return
            job.stop()
        job.await_end(_STOP_S)

    def delete(self, files: PictureSet) -> None:
        """Delete a set of pictures, and end all work on it."""
        with self._lock:
            jobs = [job for job in self._jobs.values() if job.files.id == files.id]
            files.delete()
            for job in jobs:
                self._drop(job)
        for job in jobs:
            job.await_end(_STOP_S)

    def unfinished(self, kind: Kind) -> list[Job]:
        return [job for job in self._jobs.values() if job.kind is kind and not job.status.ended]

    def tend(self) -> None:
        """Call it every second."""
        for job in self._jobs.values():
            self._tend(job.kind, job.files)
        for files in reversed(self.context.pictures.sets()):
            for kind in self._kinds:
                if kind.works_on == files.kind and files.camera in self.context.analyser.cameras:
                    self._tend(kind, files)

    def on_result(self, update: Update) -> None:
        for job in self._jobs.values():
            if update.analysed and job.files.camera == update.camera:
                job.offer(update.analysed)

    def close(self) -> None:
        """Their statuses stay, for whoever runs their cameras next."""
        with self._lock:
            self._closed, jobs = True, self._jobs.values()
            for job in jobs:
                self._drop(job)
        for job in jobs:
            job.await_end(_CLOSE_S)

    def _tend(self, kind: Kind, files: PictureSet) -> None:
        with suppress(GoneError):
            self.status(kind, files)

    def _follow(self, kind: Kind, files: PictureSet) -> Status | None:
        """Take up or drop the job as its stored status says, and store how it has ended."""
        job = self._jobs.get((kind.name, files.id))
        try:
            stored = Status.read(files, kind.name)
        except GoneError:
            self._drop(job)
            raise
        is_ours = files.camera in self.context.analyser.cameras and not self._closed
        if not stored or stored.ended or not is_ours:
            self._drop(job)
            return stored
        if not job or job.status.id != stored.id:
            self._drop(job)
            if stored.attempts > kind.restarts:
                stored.state, stored.stage, stored.error = "failed", None, INTERRUPTED
            job = Job(kind, files, stored, self.context)
            self._jobs = {**self._jobs, (kind.name, files.id): job}
        if (status := job.status).ended:
            # While the disk is full, it is told from memory.
            with suppress(NoRoomError):
                status.write(files, kind.name)
                self._drop(job)
        return status

    def _drop(self, job: Job | None) -> None:
        if job:
            job.stop()
            self._jobs = {key: each for key, each in self._jobs.items() if each is not job}

    def _start_due(self) -> None:
        now_s, jobs = self.context.clock.wall_s(), self._jobs.values()
        for job in sorted(jobs, key=lambda each: each.kind.priority):
            if job.started or job.status.ended or now_s < job.status.start_s:
                continue
            running = (each.kind.priority for each in jobs if each.running)
            if not any(Priority.LIVE < each <= job.kind.priority for each in running):
                job.start(on_end=self._tend)
