"""A lock for one busy thread and others that must not starve."""

import threading


class FairLock:
    """Whoever lets go of it cannot take it again before a thread that waits.

    A plain lock is taken back long before the waiting thread has woken up.
    """

    def __init__(self) -> None:
        self._held, self._next = threading.Lock(), threading.Lock()

    def __enter__(self) -> None:
        with self._next:
            self._held.acquire()

    def __exit__(self, *_: object) -> None:
        self._held.release()
