"""A camera that this worker holds: all that it writes passes the fence of its lease."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from headcount.fleet.history import FleetHistory, HistoryWriter
from headcount.fleet.lease import Lease
from headcount.fleet.records import Numbers, State
from headcount.outputs.redis_streams import RedisPublisher
from headcount.pipeline import Analysed
from headcount.results import Totals
from headcount.runtime.camera import Camera, Shared
from headcount.runtime.connection import Health
from headcount.runtime.outlet import publication
from headcount.runtime.tallies import Tallies
from headcount.settings.camera import CameraSettings

_HISTORY_EVERY_S = 5.0


class _Counter:
    def __init__(self, upcoming: int) -> None:
        self.upcoming = upcoming

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        self.upcoming += 1
        return self.upcoming - 1


class HeldCamera:
    """It is its camera's `Outlet`. `lease` must have been taken."""

    def __init__(
        self,
        settings: CameraSettings,
        lease: Lease,
        shared: Shared,
        publisher: RedisPublisher,
        history: FleetHistory,
    ) -> None:
        self._id, self.lease, self._publisher = settings.id, lease, publisher
        self._link, self._groups = history.link, shared.groups
        kept = "PERSIST", self._link.key("numbers", self._id)
        numbers = Numbers.parse(*self._link.run([kept, Numbers.reading(self._link, self._id)])[1])
        self.frames, self.tracks = _Counter(numbers.frame), _Counter(numbers.track)
        self.totals = numbers.totals
        self._tallies, self._history = Tallies(), HistoryWriter(history, lease.unbroken)
        self._history_due_s = 0.0
        self.camera = Camera(settings, shared, self)

    def tell(self, worker: str, url: str) -> None:
        """Write the camera's state, and its history when that is due."""
        figures, gallery = self.camera.figures(), self._groups.gallery(self.camera.settings.group)
        state = State(
            *self.camera.health(),
            worker=worker,
            url=url,
            fps=figures.fps,
            overloaded=figures.overloaded,
            frames=figures.frames,
            dropped=figures.dropped,
            result=figures.fresh and figures.fresh | {"heads": []},
        )
        if gallery is not None:
            seen = gallery.visitors()
            state = replace(state, visitors=seen["count"], since=seen["since"])
            state = replace(state, remembered=len(gallery))
        self._link.write([state.saving(self._link, self._id)], self.lease.held)
        if time.monotonic() >= self._history_due_s:
            self._tallies.write(self._history.add)
            self._history_due_s = time.monotonic() + _HISTORY_EVERY_S

    def hand_over(self) -> None:
        """Call it after the camera has stopped and the publisher has drained."""
        self._tallies.write(self._history.add)
        self._link.write([State().saving(self._link, self._id)], self.lease.held)
        self.lease.release()

    def keep_totals(self, totals: Mapping[str, Totals]) -> None:
        self.totals = totals

    def record(self, analysed: Analysed, lasts_s: float) -> None:
        self._tallies.note(self._id, analysed, analysed.source.arrival_s or time.time(), lasts_s)

    def publish(self, analysed: Analysed, json: str, fresh_s: float) -> None:
        numbers = Numbers(self.frames.upcoming, self.tracks.upcoming, self.totals)
        commands = publication(self._publisher.keys, self._id, analysed, json, fresh_s)
        self._publisher.submit([numbers.saving(self._link, self._id), *commands], self.lease.held)

    def withdraw(self) -> None:
        self._publisher.submit([self._publisher.keys.withdrawal(self._id)], self.lease.held)

    def report(self, health: Health) -> None:
        """The watch over the fleet makes the event, from the state."""

    def close(self) -> None:
        """The numbers went with the last result."""
