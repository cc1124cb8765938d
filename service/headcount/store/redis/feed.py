"""A fleet camera's recent results, read from its Redis stream."""

import json
import math
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from typing import Any

from anyio import CapacityLimiter, sleep, to_thread

from headcount.store.protocols import KEPT_RESULTS, Entry, Page, StoreError
from headcount.store.redis.client import Client
from headcount.store.redis.totals import RedisTotals

# Under the client's time-out.
_BLOCK_MS = 1000
_ENTRIES_AT_ONCE = 25


class RedisFeed:
    def __init__(
        self, client: Client, totals: RedisTotals, camera: str, is_open: Callable[[], bool]
    ) -> None:
        self._client, self._totals, self._camera, self._is_open = client, totals, camera, is_open
        self._stream = client.published.of_camera(camera, "frames")

    def after(self, frame: int | None) -> Page:
        return self._read(frame)[0]

    async def follow(self, frame: int | None) -> AsyncGenerator[Entry]:
        """Yield the results after a frame, or from now on. It waits out an outage of Redis."""
        # A thread of its own, as the wait would keep one of those that all routes share.
        own, position = CapacityLimiter(1), None
        while True:
            try:
                if not await to_thread.run_sync(self._is_open, limiter=own):
                    return
                if position is None:
                    start = math.inf if frame is None else frame
                    page, position = await to_thread.run_sync(self._read, start, limiter=own)
                    entries = page.entries
                else:
                    entries, position = await to_thread.run_sync(self._await, position, limiter=own)
            except StoreError:
                await sleep(_BLOCK_MS / 1000)
                continue
            for entry in entries:
                yield entry

    def _read(self, frame: float | None) -> tuple[Page, bytes]:
        """Also give the id of the newest record."""
        upcoming = self._totals.counters(self._camera)[0]
        last = self._client.call("XREVRANGE", self._stream, "+", "-", "COUNT", 1)
        position = last[0][0] if last else b"0-0"
        newest = _entries(last)[0].frame if last else upcoming - 1
        behind = newest + 1 if frame is None else int(max(newest - frame, 0))
        entries = []
        if count := min(behind, KEPT_RESULTS):
            records = self._client.call("XREVRANGE", self._stream, position, "-", "COUNT", count)
            entries = [each for each in _entries(records[::-1]) if each.frame > newest - behind]
        return Page(entries, newest, 0 if frame is None else behind - len(entries)), position

    def _await(self, position: bytes) -> tuple[list[Entry], bytes]:
        with self._client.explaining():
            reply: Any = self._client.redis.xread(
                {self._stream: position}, _ENTRIES_AT_ONCE, _BLOCK_MS
            )
        records = reply[0][1] if reply else []
        return _entries(records), records[-1][0] if records else position


def _entries(records: Sequence[tuple[bytes, Mapping[bytes, bytes]]]) -> list[Entry]:
    texts = (fields[b"data"].decode() for _, fields in records)
    return [Entry(json.loads(text)["frame"], text) for text in texts]
