"""The inference threads. Cameras take turns, and each keeps only its newest waiting job."""

import heapq
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

JobT = TypeVar("JobT")

# An urgent job's wait counts this many times. So it gets that many turns at most to another's one.
_URGENCY = 10


class Scheduler(Generic[JobT]):
    """Each of `workers` threads hands `run` up to `batch` of the waiting jobs. It must not raise.

    Two jobs of one owner never run at once. No job waits for a batch to fill: batches grow by
    themselves while all threads are busy.
    """

    def __init__(self, workers: int, run: Callable[[Sequence[JobT]], None], batch: int = 1) -> None:
        self._run_jobs, self._batch = run, batch
        # A replaced job keeps its time, which is what makes the turns fair.
        self._waiting: dict[Hashable, tuple[float, int, JobT]] = {}
        self._busy: set[Hashable] = set()
        self._changed = threading.Condition()
        self._stopped = False
        self._threads = [
            threading.Thread(target=self._run, name=f"inference-{number}", daemon=True)
            for number in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, owner: Hashable, job: JobT, *, urgent: bool = False) -> bool:
        """Queue a job, and tell whether it displaced one of the same owner."""
        with self._changed:
            displaced = self._waiting.get(owner)
            since_s = displaced[0] if displaced else time.monotonic()
            self._waiting[owner] = since_s, _URGENCY if urgent else 1, job
            self._changed.notify()
        return displaced is not None

    def close(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _run(self) -> None:
        while self._take_turn():
            pass

    def _take_turn(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._waiting.keys() - self._busy)
            if self._stopped:
                return False
            now_s = time.monotonic()
            waits_s = {
                owner: weight * (now_s - since_s)
                for owner, (since_s, weight, _) in self._waiting.items()
                if owner not in self._busy
            }
            owners = heapq.nlargest(self._batch, waits_s, waits_s.__getitem__)
            jobs = [self._waiting.pop(owner)[2] for owner in owners]
            self._busy.update(owners)
        self._run_jobs(jobs)
        with self._changed:
            self._busy.difference_update(owners)
        return True
