"""The inference threads. Cameras take turns, and each keeps only its newest waiting job."""

import threading
from collections.abc import Callable, Hashable

Job = Callable[[], None]


class Scheduler:
    """Runs up to `workers` jobs at once, and never two of one owner. A job must not raise."""

    def __init__(self, workers: int) -> None:
        # A replaced job keeps its place in the dict's order, which is what makes the turns fair.
        self._waiting: dict[Hashable, Job] = {}
        self._busy: set[Hashable] = set()
        self._changed = threading.Condition()
        self._stopped = False
        self._threads = [
            threading.Thread(target=self._run, name=f"inference-{number}", daemon=True)
            for number in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, owner: Hashable, job: Job) -> bool:
        """Queue a job, and tell whether it displaced one of the same owner."""
        with self._changed:
            displaced = owner in self._waiting
            self._waiting[owner] = job
            self._changed.notify()
        return displaced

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
            owner = next(each for each in self._waiting if each not in self._busy)
            job = self._waiting.pop(owner)
            self._busy.add(owner)
        job()
        with self._changed:
            self._busy.remove(owner)
        return True
