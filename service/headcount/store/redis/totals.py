"""A fleet's totals and counters."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from headcount.analytics.area import AreaState
from headcount.events import Event, Update
from headcount.history.buffer import HistoryBuffer
from headcount.history.history import HistoryBatch
from headcount.results import CameraTotals
from headcount.store.counter import Counter, beyond_all
from headcount.store.protocols import Publish
from headcount.store.records import area_record, read_area, read_totals
from headcount.store.redis.client import Client
from headcount.store.redis.publisher import HeldBack, Publisher
from headcount.store.redis.writes import Command, Fence

# Each holder of a group gets this many person ids, so that it never has to ask for more.
_PERSON_IDS = 100_000_000


def floor_of(client: Client) -> int:
    """Give the number that counters start from, which is raised after a loss or a restore."""
    record = client.call("GET", key := client.key("floor"))
    with client.damaged.skipping(f"the key {key}"):
        return int(record or 0)
    return beyond_all()


def raising_floor(client: Client) -> Command:
    return "SET", client.key("floor"), beyond_all()


class RedisTotals:
    def __init__(self, client: Client, fence: Fence | None = None) -> None:
        self._client, self._fence = client, fence

    def of_cameras(self, cameras: Sequence[str]) -> list[CameraTotals]:
        keys = [self._client.key("numbers", camera) for camera in cameras]
        records = self._client.run([("HGET", key, "totals") for key in keys])
        return list(map(self._read_totals, keys, records))

    def counters(self, camera: str) -> tuple[int, int]:
        """Give the next frame and the next track."""
        key, floor = self._client.key("numbers", camera), floor_of(self._client)
        frame, track = self._client.call("HMGET", key, "frame", "track")
        with self._client.damaged.skipping(f"the key {key}"):
            return max(int(frame or 0), floor), max(int(track or 1), floor)
        return beyond_all(), beyond_all()

    def saving(self, camera: str, frame: int, track: int) -> Command:
        return "HSET", self._client.key("numbers", camera), "frame", frame, "track", track

    def of_areas(self, areas: Sequence[str]) -> list[AreaState]:
        keys = [self._client.key("area", area) for area in areas]
        return list(map(self._read_area, keys, self._client.values(keys)))

    def change_area(self, area: str, edit: Callable[[AreaState], AreaState]) -> None:
        def decide() -> list[Command]:
            return [self.saving_area(area, edit(self.of_areas([area])[0]))]

        self._client.transact(self._client.key("area", area), decide, self._fence)

    def saving_area(self, area: str, state: AreaState) -> Command:
        return "SET", self._client.key("area", area), area_record(state)

    def person_ids(self, group: str) -> Iterator[int]:
        last = self._client.call("HINCRBY", self._client.key("persons"), group, _PERSON_IDS)
        return itertools.count(floor_of(self._client) + last - _PERSON_IDS + 1)

    def _read_totals(self, key: str, record: bytes | None) -> CameraTotals:
        with self._client.damaged.skipping(f"the key {key}"):
            return read_totals(record or "{}")
        return {}

    def _read_area(self, key: str, record: bytes | None) -> AreaState:
        with self._client.damaged.skipping(f"the key {key}"):
            return read_area(record) if record else AreaState()
        return AreaState()


class RedisLedger:
    """A result and the next numbers are written as one, after the totals and their history."""

    def __init__(
        self,
        client: Client,
        publisher: Publisher,
        camera: str,
        fence: Fence | None,
        history: HistoryBuffer,
    ) -> None:
        self._client, self._publisher = client, publisher
        self._camera, self._fence, self._stored = camera, fence, RedisTotals(client)
        client.call("PERSIST", client.key("numbers", camera))
        self.frames, self.tracks = map(Counter, self._stored.counters(camera))
        (self.totals,) = self._stored.of_cameras([camera])
        self.history, self._held_back = history, HeldBack()

    def save(self, totals: CameraTotals, gains: HistoryBatch | None = None) -> None:
        before, self.totals = self.totals, totals
        self.history.note_totals(self._camera, before, totals, gains)
        # Gains are followed by their result, with which the next numbers must be written.
        if totals != before and not gains:
            self._submit([])

    def publish(self, update: Update) -> None:
        self._submit(self._client.published.update(update))

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        self._held_back.add(crossings, publish)

    def _submit(self, commands: list[Command]) -> None:
        numbers = self._stored.saving(self._camera, self.frames.upcoming, self.tracks.upcoming)
        fence, first = self._fence, self.history.flush_totals
        self._publisher.submit([numbers, *commands], fence, first=first)
        if release := self._held_back.releaser():
            # This is the fence that the totals go behind.
            self._publisher.submit([("PING",)], fence and fence.unbroken, release, first)
