"""The set of running cameras, kept in step with the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from av.codec.hwaccel import HWAccel
from prometheus_client.core import Metric

from headcount.inference.backend import Model
from headcount.outputs import metrics
from headcount.outputs.redis_streams import RedisPublisher
from headcount.outputs.webhook import Webhook
from headcount.results import FrameResult, to_json
from headcount.runtime import alerts
from headcount.runtime.areas import Areas
from headcount.runtime.camera import Camera, Shared, await_teardown
from headcount.runtime.errors import (
    NO_CAMERA,
    UnavailableError,
    UnknownError,
    require_new,
    require_writable,
)
from headcount.runtime.events import Events
from headcount.runtime.groups import GroupFigures, Groups
from headcount.runtime.outlet import LocalOutlet, Stores
from headcount.runtime.recorder import Recorder
from headcount.runtime.scheduler import Scheduler
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.hosts import ANY_HOST, AllowedHosts
from headcount.settings.server import MAX_CAMERAS
from headcount.store.counter import DurableCounter
from headcount.store.database import Database
from headcount.store.history import History, Retention
from headcount.store.journal import Event
from headcount.tracking.gallery import GalleryRules

_log = logging.getLogger(__name__)

_HEALTH_INTERVAL_S = 0.2


@dataclass(frozen=True)
class Site:
    """The service's settings that span cameras."""

    gallery_rules: GalleryRules = field(default_factory=GalleryRules)
    retention: Retention = field(default_factory=Retention)
    timezone: str = "UTC"
    areas: Sequence[AreaSettings] = ()
    webhook: Webhook | None = None
    hosts: AllowedHosts = ANY_HOST
    max_cameras: int = MAX_CAMERAS


class LocalCamera(Camera):
    """A camera of a single process, which also keeps its recent results."""

    worker = None

    def __init__(
        self, settings: CameraSettings, shared: Shared, stores: Stores, *, read_only: bool
    ) -> None:
        outlet = LocalOutlet(settings.id, stores)
        self.read_only, self.feed = read_only, outlet.feed
        super().__init__(settings, shared, outlet)

    def newest_json(self) -> str | None:
        return to_json(analysed.result) if (analysed := self.fresh()) else None


def readiness(shared: Shared) -> dict[str, str]:
    if not shared.scheduler.running:
        raise UnavailableError("inference has stopped")
    return metrics.described(shared.model)


class Registry:
    """Starts the stored cameras, and those of the config file, which are read-only."""

    def __init__(
        self,
        model: Model,
        database: Database,
        redis: RedisPublisher | None = None,
        configured: Sequence[CameraSettings] = (),
        *,
        decoder: HWAccel | None = None,
        site: Site | None = None,
        observe_latency: Callable[[float], None] | None = None,
    ) -> None:
        self.model, self.site = model, site or Site()
        stored = database.cameras()
        self.groups = Groups(
            # No camera's id has a colon.
            lambda group: DurableCounter(database, f"group:{group}", "person", 1),
            self.site.gallery_rules,
        )
        recorder = Recorder(database, self.site.retention)
        events = Events(database, recorder.journal, redis, self.site.webhook)
        self._alerts = alerts.Alerts(events.emit, recorder.journal.events())
        self.areas = Areas(
            database, recorder.journal, self.site.areas, self.site.timezone, time.time
        )
        self._stores = Stores(database, self.areas, recorder, events, redis)
        # Replaced, never changed in place, so that reading needs no lock.
        self._cameras: dict[str, LocalCamera] = {}
        self._changing = threading.Lock()
        self.metrics = metrics.Metrics(self._families)
        observe = self.metrics.of_model(model)
        self._shared = Shared(
            model,
            self.groups,
            Scheduler(model.workers),
            observe_latency or observe,
            decoder,
            self.site.hosts,
        )
        for settings in configured:
            self._start(settings, read_only=True)
        for settings in stored:
            if settings.id in self._cameras:
                _log.warning("camera %s: the config file's entry hides the stored one", settings.id)
            else:
                self._start(settings, read_only=False)
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="health", daemon=True)
        self._watcher.start()

    def readiness(self) -> dict[str, str]:
        return readiness(self._shared)

    def history(self) -> History:
        self._stores.recorder.flush()
        return self._stores.recorder.history

    def events(self) -> list[Event]:
        return self._stores.recorder.journal.events()

    def firing(self) -> list[Event]:
        return list(filter(None, self._alerts.firing.values()))

    def group_figures(self) -> list[GroupFigures]:
        return self.groups.figures([camera.settings for camera in self.cameras()])

    def cameras(self) -> list[LocalCamera]:
        return [camera for _, camera in sorted(self._cameras.items())]

    def get(self, camera_id: str) -> LocalCamera:
        camera = self._cameras.get(camera_id)
        if camera is None:
            raise UnknownError(NO_CAMERA)
        return camera

    def pictured(self, camera_id: str) -> tuple[Camera, CameraSettings]:
        camera = self.get(camera_id)
        return camera, camera.settings

    def results(self) -> dict[str, FrameResult]:
        """Give the fresh results, by camera."""
        fresh = {name: camera.fresh() for name, camera in self._cameras.items()}
        return {name: analysed.result for name, analysed in fresh.items() if analysed}

    def add(self, settings: CameraSettings) -> LocalCamera:
        with self._changing:
            require_new("camera", settings.id, self._cameras, self.site.max_cameras)
            self._stores.database.save_camera(settings)
            return self._start(settings, read_only=False)

    def change(
        self, camera_id: str, edit: Callable[[CameraSettings], CameraSettings]
    ) -> LocalCamera:
        with self._changing:
            camera = self._writable(camera_id)
            settings = edit(camera.settings)
            self._stores.database.save_camera(settings)
            camera.change(settings)
            self._drop_empty_groups()
            return camera

    def remove(self, camera_id: str) -> None:
        with self._changing:
            camera = self._writable(camera_id)
            self._stores.database.delete_camera(camera_id)
            self._cameras = {key: each for key, each in self._cameras.items() if each is not camera}
            camera.stop()
            self._stores.recorder.journal.keep_totals(camera_id, {})
            self._drop_empty_groups()

    def wind_down(self) -> None:
        """End the open streams."""
        for camera in self.cameras():
            camera.feed.close()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        self._shared.scheduler.close()
        for camera in self.cameras():
            camera.stop()
        self._stores.events.close()
        self._stores.recorder.close()
        await_teardown(self.cameras())

    def _start(self, settings: CameraSettings, *, read_only: bool) -> LocalCamera:
        camera = LocalCamera(settings, self._shared, self._stores, read_only=read_only)
        self._cameras = self._cameras | {settings.id: camera}
        return camera

    def _drop_empty_groups(self) -> None:
        self.groups.keep({camera.settings.group for camera in self.cameras()})

    def _writable(self, camera_id: str) -> LocalCamera:
        camera = self.get(camera_id)
        require_writable("camera", camera_id, read_only=camera.read_only)
        return camera

    def _watch(self) -> None:
        while not self._closed.wait(_HEALTH_INTERVAL_S):
            self.groups.expire()
            for camera in self.cameras():
                camera.report_health()
            self.areas.reset_due()
            self._alerts.check(self._readings(), time.monotonic())

    def _readings(self) -> Iterator[alerts.Reading]:
        results = self.results()
        for name, camera in self._cameras.items():
            yield from alerts.of_camera(camera.settings, camera.health(), results.get(name))
        for area in self.areas:
            yield from area.readings(results)

    def _families(self) -> Iterator[Metric]:
        results, cameras, stores = self.results(), self.cameras(), self._stores
        yield from metrics.of_cameras(camera.figures() for camera in cameras)
        site = metrics.SiteFigures(
            cameras=len(cameras),
            unassigned=0,
            capacities=[self.site.max_cameras],
            visitors={group.id: group.visitors for group in self.group_figures()},
            areas={area.settings.id: area.figures(results) for area in self.areas},
            alerts={(*key,): event for key, event in self._alerts.firing.items()},
        )
        yield from metrics.of_site(site)
        stored = stores.recorder.error is None
        yield from metrics.of_outputs(stores.redis, self.site.webhook, stores=stored)
