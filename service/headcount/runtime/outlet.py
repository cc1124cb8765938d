"""Where a running camera takes its numbers from, and leaves what it finds."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from headcount.outputs.feed import Entry, Feed
from headcount.outputs.redis_streams import RedisPublisher
from headcount.outputs.redis_writes import Command, Published
from headcount.pipeline import Analysed
from headcount.results import Totals
from headcount.runtime.areas import Areas
from headcount.runtime.connection import Health
from headcount.runtime.events import Events
from headcount.runtime.recorder import Recorder
from headcount.store.counter import DurableCounter
from headcount.store.database import Database


class Outlet(Protocol):
    """Cameras call it while they analyse, so nothing in it waits for the network."""

    @property
    def frames(self) -> Iterator[int]: ...

    @property
    def tracks(self) -> Iterator[int]: ...

    @property
    def totals(self) -> Mapping[str, Totals]: ...

    def keep_totals(self, totals: Mapping[str, Totals]) -> None: ...

    def record(self, analysed: Analysed, lasts_s: float) -> None:
        """Take a result into the history."""

    def publish(self, analysed: Analysed, json: str, fresh_s: float) -> None: ...

    def withdraw(self) -> None:
        """The newest result is no longer true."""

    def report(self, health: Health) -> None:
        """The status changed."""

    def close(self) -> None: ...


def publication(
    keys: Published, camera: str, analysed: Analysed, json: str, fresh_s: float
) -> list[Command]:
    """Give the writes of a result and of its crossings."""
    moment = {"time": analysed.result["time"], "frame": analysed.result["frame"]}
    crossings = [
        {"type": "crossing", "camera": camera, **moment, "line": line, "direction": direction}
        for key, direction in analysed.moves
        if (line := key.removeprefix("line:")) != key
    ]
    return [*map(keys.event, crossings), *keys.frame(camera, json, fresh_s)]


@dataclass(frozen=True)
class Stores:
    """What a single process keeps for all its cameras."""

    database: Database
    areas: Areas
    recorder: Recorder
    events: Events
    redis: RedisPublisher | None


class LocalOutlet:
    def __init__(self, camera: str, stores: Stores) -> None:
        self._camera, self._stores = camera, stores
        self.frames = DurableCounter(stores.database, camera, "frame", 0)
        self.tracks = DurableCounter(stores.database, camera, "track", 1)
        self.feed = Feed(self.frames.upcoming)

    @property
    def totals(self) -> Mapping[str, Totals]:
        return self._stores.recorder.journal.totals(self._camera)

    def keep_totals(self, totals: Mapping[str, Totals]) -> None:
        self._stores.recorder.journal.keep_totals(self._camera, totals)

    def record(self, analysed: Analysed, lasts_s: float) -> None:
        time_s = analysed.source.arrival_s or time.time()
        self._stores.recorder.tallies.note(self._camera, analysed, time_s, lasts_s)
        self._stores.areas.note(self._camera, analysed.moves)

    def publish(self, analysed: Analysed, json: str, fresh_s: float) -> None:
        if redis := self._stores.redis:
            redis.submit(publication(redis.keys, self._camera, analysed, json, fresh_s))
        self.feed.append(Entry(analysed.result["frame"], json))

    def withdraw(self) -> None:
        if redis := self._stores.redis:
            redis.submit([redis.keys.withdrawal(self._camera)])

    def report(self, health: Health) -> None:
        self._stores.events.emit("status", camera=self._camera, **health._asdict())

    def close(self) -> None:
        self.feed.close()
        self.frames.close()
        self.tracks.close()
