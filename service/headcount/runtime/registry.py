"""The cameras that there are and how they are doing, wherever they run. Routes ask it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from prometheus_client.core import Metric

from headcount.history.history import History
from headcount.outputs import metrics
from headcount.results import FrameResult
from headcount.runtime.areas import Areas
from headcount.runtime.clock import Clock
from headcount.runtime.errors import NO_CAMERA, require_known, require_new, require_writable
from headcount.runtime.groups import group_figures
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.status import CameraEntry, CameraState, WorkerLoad, fresh_results
from headcount.store.protocols import Edit, Feed, Listed, Store, StoreError


class Workers(Protocol):
    """Whoever runs the cameras: this process, or the workers of a fleet."""

    def loads(self) -> Sequence[WorkerLoad]: ...

    def states(self, cameras: Sequence[str]) -> list[CameraState]: ...

    def newest_json(self, camera: str) -> str | None:
        """Give a camera's newest result, if it is fresh."""

    def feed(self, camera: str) -> Feed: ...

    def follow(self) -> None:
        """Hear that the catalogue has changed."""


class Registry:
    """Its calls may wait for the store."""

    def __init__(
        self, store: Store, workers: Workers, settings: ServerSettings, clock: Clock
    ) -> None:
        self.store, self.workers, self.clock = store, workers, clock
        self.timezone, self.destinations = settings.timezone, settings.destinations
        self.areas = Areas(store, self.history, settings.timezone, clock)
        self._most, self._changing = settings.max_cameras, threading.Lock()

    def cameras(self) -> list[CameraEntry]:
        return self._entries(list(self.store.catalogue.cameras().values()))

    def get(self, camera_id: str) -> CameraEntry:
        return self._entries([self._listed(camera_id)])[0]

    def results(self) -> dict[str, FrameResult]:
        """Give the fresh results by camera, without their heads."""
        return fresh_results(self.cameras())

    def add(self, settings: CameraSettings) -> CameraEntry:
        def decide() -> Edit:
            require_new("camera", settings.id, self.store.catalogue.cameras(), self._most)
            return Edit([settings])

        self._change(decide)
        return self.get(settings.id)

    def change(
        self, camera_id: str, edit: Callable[[CameraSettings], CameraSettings]
    ) -> CameraEntry:
        self._change(lambda: Edit([edit(self._writable(camera_id))]))
        return self.get(camera_id)

    def remove(self, camera_id: str, check: Callable[[CameraSettings], CameraSettings]) -> None:
        """`check` may refuse, as a part of the same change."""
        self._change(lambda: Edit(deleted=[check(self._writable(camera_id))]))

    def history(self) -> History:
        # What was stored before a disk filled up can still be read.
        with suppress(StoreError):
            self.store.flush()
        return self.store.history

    def metrics(self) -> Iterator[Metric]:
        cameras = self.cameras()
        results = fresh_results(cameras)
        yield from metrics.of_cameras(cameras)
        yield metrics.of_groups({group.id: group.visitors for group in group_figures(cameras)})
        areas = list(self.areas)
        yield from metrics.of_areas({each.settings.id: each.figures(results) for each in areas})
        of_cameras, of_areas = [each.settings for each in cameras], [a.settings for a in areas]
        yield metrics.of_doors(of_areas, cameras)
        yield from (metrics.of_names("camera", of_cameras), metrics.of_names("area", of_areas))
        yield metrics.of_alerts(self.store.events.alerts(), of_cameras, of_areas)
        yield from metrics.of_workers(self.workers.loads(), cameras)

    def _change(self, decide: Callable[[], Edit]) -> None:
        with self._changing:
            self.store.catalogue.change(decide)
            self.workers.follow()

    def _listed(self, camera_id: str) -> Listed[CameraSettings]:
        return require_known(self.store.catalogue.cameras(), camera_id, NO_CAMERA)

    def _writable(self, camera_id: str) -> CameraSettings:
        return require_writable("camera", self._listed(camera_id))

    def _entries(self, listed: Sequence[Listed[CameraSettings]]) -> list[CameraEntry]:
        names = [each.settings.id for each in listed]
        states, totals = self.workers.states(names), self.store.totals.of_cameras(names)
        return [
            CameraEntry(each.settings, state, its_totals, each.read_only)
            for each, state, its_totals in zip(listed, states, totals, strict=True)
        ]
