"""A bounded queue between cameras and a thread that talks to the network."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

_MAX_WAITING = 1000
_POLL_S = 0.2

ItemT = TypeVar("ItemT")
# Takes a name, an interval in seconds and a step, and runs the step on a thread of its own.
Repeat = Callable[[str, float, Callable[[], None]], object]


class Outbox(Generic[ItemT]):
    """`dropped` counts what found no room, and what its owner gave up on."""

    def __init__(self) -> None:
        self._waiting: list[ItemT] = []
        self._changed, self._sending = threading.Condition(), False
        self.dropped = 0

    def put(self, item: ItemT) -> None:
        with self._changed:
            if len(self._waiting) < _MAX_WAITING:
                self._waiting.append(item)
                self._changed.notify_all()
            else:
                self.dropped += 1

    @contextmanager
    def taking(self) -> Iterator[list[ItemT]]:
        """Give all items, or after a short wait, none."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, _POLL_S)
            items, self._waiting = self._waiting, []
            self._sending = bool(items)
        try:
            yield items
        finally:
            with self._changed:
                self._sending = False
                self._changed.notify_all()

    def drain(self, timeout_s: float) -> None:
        """Wait until all that was put in has been tried."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._sending), timeout_s)
