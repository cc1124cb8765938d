"""A single process's recent results, for pollers and event streams."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable
from functools import partial

from headcount.events import Update
from headcount.outputs.sink import Sink
from headcount.store.protocols import KEPT_RESULTS, Entry, Page


class MemoryFeed:
    """Readers hold only a frame number, so a slow one costs no memory."""

    def __init__(self, first_frame: int) -> None:
        self._entries: deque[Entry] = deque(maxlen=KEPT_RESULTS)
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
        with self._lock:
            entries = [entry for entry in self._entries if frame is None or entry.frame > frame]
            missed = 0 if frame is None else max(self.newest - frame - len(entries), 0)
            return Page(entries, self.newest, missed)

    async def follow(self, frame: int | None) -> AsyncGenerator[Entry]:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        position = self.newest if frame is None else frame
        waker = partial(loop.call_soon_threadsafe, changed.set)
        with self._lock:
            self._wakers.add(waker)
        try:
            while not self.closed:
                entries, position, _ = self.after(position)
                for entry in entries:
                    yield entry
                await changed.wait()
                changed.clear()
        finally:
            with self._lock:
                self._wakers.remove(waker)

    def _wake(self) -> None:
        for waker in self._wakers:
            waker()


class MemoryFeeds(Sink):
    def __init__(self) -> None:
        self.of_camera: dict[str, MemoryFeed] = {}

    def on_result(self, update: Update) -> None:
        if update.result:
            self.of_camera[update.camera].append(Entry(update.result["frame"], update.json))

    def close(self) -> None:
        for feed in list(self.of_camera.values()):
            feed.close()
