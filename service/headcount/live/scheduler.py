"""The inference thread. Cameras take turns, and each keeps only its newest waiting job."""

import threading
from collections.abc import Callable, Hashable

Job = Callable[[], None]


class Scheduler:
    def __init__(self) -> None:
        # A replaced job keeps its place in the dict's order, which is what makes the turns fair.
        self._waiting: dict[Hashable, Job] = {}
        self._changed = threading.Condition()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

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
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopped)
                if self._stopped:
                    return
                job = self._waiting.pop(next(iter(self._waiting)))
            job()
            del job
