"""Joins the calls that several threads make at about one time into one batch."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


@dataclass
class _Batch(Generic[ItemT, ResultT]):
    items: list[ItemT] = field(default_factory=list)
    closed: threading.Event = field(default_factory=threading.Event)
    results: Future[Sequence[ResultT]] = field(default_factory=Future)


class Batcher(Generic[ItemT, ResultT]):
    """A batch's first caller runs it: once it is full or has waited, and the device is free.

    Args:
        run: Gives a result for each item, in order.
        limit: The most items in a batch.
        wait_s: How long a batch waits for more. It also fills while the device is busy.
        device: Held while `run` runs.
    """

    def __init__(
        self,
        run: Callable[[Sequence[ItemT]], Sequence[ResultT]],
        limit: int,
        wait_s: float,
        device: threading.Lock,
    ) -> None:
        self._run, self._limit, self._wait_s, self._device = run, limit, wait_s, device
        self._open: dict[Hashable, _Batch[ItemT, ResultT]] = {}
        self._changing = threading.Lock()

    def submit(self, kind: Hashable, item: ItemT) -> ResultT:
        """Wait for an item's result. Only items of one `kind` share a batch."""
        with self._changing:
            batch = self._open.setdefault(kind, _Batch())
            place = len(batch.items)
            batch.items.append(item)
            if len(batch.items) == self._limit:
                self._open.pop(kind).closed.set()
        if place == 0:
            self._lead(kind, batch)
        return batch.results.result()[place]

    def _lead(self, kind: Hashable, batch: _Batch[ItemT, ResultT]) -> None:
        batch.closed.wait(self._wait_s)
        with self._device:
            with self._changing:
                if not batch.closed.is_set():
                    self._open.pop(kind).closed.set()
            try:
                batch.results.set_result(self._run(batch.items))
            except Exception as error:  # noqa: BLE001 - Each caller raises it.
                batch.results.set_exception(error)
