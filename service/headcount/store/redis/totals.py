"""A fleet's totals and counters."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from headcount.analytics.area import DoorCount
from headcount.events import Event, Update
from headcount.history.buffer import HistoryBuffer
from headcount.results import CameraTotals, to_json
from headcount.store.counter import Counter, beyond_all
from headcount.store.protocols import History, Publish
from headcount.store.records import TOTALS, read_totals, totals_record
from headcount.store.redis.client import Client
from headcount.store.redis.publisher import HeldBack, Publisher
from headcount.store.redis.writes import Command, Fence

_SEEN = b"seen:"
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

    def saving(self, camera: str, frame: int, track: int, totals: CameraTotals) -> Command:
        fields = "frame", frame, "track", track, "totals", totals_record(totals)
        return "HSET", self._client.key("numbers", camera), *fields

    def of_areas(self, areas: Sequence[str]) -> list[DoorCount]:
        keys = [self._client.key("area", area) for area in areas]
        return list(map(self._read_doors, keys, self._client.run([("HGETALL", k) for k in keys])))

    def change_area(self, area: str, edit: Callable[[DoorCount], DoorCount]) -> None:
        def decide() -> list[Command]:
            return self.saving_area(area, edit(self.of_areas([area])[0]))

        self._client.transact(self._client.key("area", area), decide, self._fence)

    def saving_area(self, area: str, doors: DoorCount) -> list[Command]:
        key, since = self._client.key("area", area), doors.since or ""
        # A worker of the first release resets an area and leaves the correction, so it is dated.
        correction = to_json({since: doors.correction})
        fields = "in", doors.came, "out", doors.went, "since", since, "correction", correction
        seen = [
            ("HSET", key, _SEEN + ":".join(k).encode(), to_json(each))
            for k, each in doors.seen.items()
        ]
        return [("DEL", key), ("HSET", key, *fields), *seen]

    def person_ids(self, group: str) -> Iterator[int]:
        last = self._client.call("HINCRBY", self._client.key("persons"), group, _PERSON_IDS)
        return itertools.count(floor_of(self._client) + last - _PERSON_IDS + 1)

    def _read_totals(self, key: str, record: bytes | None) -> CameraTotals:
        with self._client.damaged.skipping(f"the key {key}"):
            return read_totals(record or "{}")
        return {}

    def _read_doors(self, key: str, stored: Mapping[bytes, bytes]) -> DoorCount:
        with self._client.damaged.skipping(f"the key {key}"):
            came, went = (int(stored.get(way, 0)) for way in (b"in", b"out"))
            since = stored.get(b"since", b"").decode()
            correction = int(json.loads(stored.get(b"correction", "{}")).get(since, 0))
            seen = {
                field.removeprefix(_SEEN).decode().partition(":")[::2]: TOTALS.validate_json(record)
                for field, record in stored.items()
                if field.startswith(_SEEN)
            }
            return DoorCount(came, went, since or None, correction, seen)
        return DoorCount()


class RedisLedger:
    """A result, the next numbers and the totals are written as one, behind the camera's fence."""

    def __init__(
        self,
        client: Client,
        publisher: Publisher,
        camera: str,
        fence: Fence | None,
        history: History,
    ) -> None:
        self._published, self._publisher = client.published, publisher
        self._camera, self._fence, self._stored = camera, fence, RedisTotals(client)
        client.call("PERSIST", client.key("numbers", camera))
        self.frames, self.tracks = map(Counter, self._stored.counters(camera))
        (self.totals,) = self._stored.of_cameras([camera])
        self.history, self._held_back = HistoryBuffer(history.add), HeldBack()

    def save(self, totals: CameraTotals, update: Update | None = None) -> None:
        self.totals, numbers = totals, (self.frames.upcoming, self.tracks.upcoming)
        commands = self._published.update(update) if update else []
        saving = self._stored.saving(self._camera, *numbers, totals)
        self._publisher.submit([saving, *commands], self._fence, self._held_back.releaser())

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        self._held_back.add(crossings, publish)
