"""A camera's recent results, for pollers and event streams."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_KEPT_RESULTS = 300


class Entry(NamedTuple):
    frame: int
    json: str


class Page(NamedTuple):
    """`next` is the frame to ask after next time; `missed` counts those no longer held."""

    entries: list[Entry]
    next: int
    missed: int


class Feed:
    """Readers hold only a frame number, so a slow one costs no memory."""

    def __init__(self, first_frame: int) -> None:
        self._entries: deque[Entry] = deque(maxlen=_KEPT_RESULTS)
        self._wakers: set[Callable[[], object]] = set()
        self._lock = threading.Lock()
        self.newest = first_frame - 1
        self.closed = False

    def append(self, entry: Entry) -> None:
        with self._lock:
            self._entries.append(entry)
            self.newest = entry.frame
            self._wake()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self._wake()

    def after(self, frame: int | None) -> Page:
        """Give the results after a frame, or all that are held."""
        with self._lock:
            entries = [entry for entry in self._entries if frame is None or entry.frame > frame]
            missed = 0 if frame is None else max(self.newest - frame - len(entries), 0)
            return Page(entries, self.newest, missed)

    @contextmanager
    def waking(self, waker: Callable[[], object]) -> Iterator[None]:
        """Call `waker`, from another thread, at each new result and at the end."""
        with self._lock:
            self._wakers.add(waker)
        try:
            yield
        finally:
            with self._lock:
                self._wakers.remove(waker)

    def _wake(self) -> None:
        for waker in self._wakers:
            waker()
