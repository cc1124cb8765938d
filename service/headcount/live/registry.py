"""The set of running cameras, kept in step with the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from av.codec.hwaccel import HWAccel

from headcount.inference.backend import Model
from headcount.live import alerts
from headcount.live.areas import Areas
from headcount.live.camera import Camera, Shared
from headcount.live.errors import ConflictError, UnknownError
from headcount.live.events import Events
from headcount.live.groups import Groups
from headcount.live.recorder import Recorder
from headcount.live.scheduler import Scheduler
from headcount.publish.metrics import Metrics, SiteFigures
from headcount.publish.redis_streams import RedisPublisher
from headcount.publish.webhook import Webhook
from headcount.results import FrameResult
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import MAX_CAMERAS
from headcount.store.database import Database
from headcount.store.history import Retention
from headcount.tracking.gallery import GalleryRules

_log = logging.getLogger(__name__)

_HEALTH_INTERVAL_S = 0.2
_TEARDOWN_S = 1.0


@dataclass(frozen=True)
class Site:
    """The service's settings that span cameras."""

    gallery_rules: GalleryRules = field(default_factory=GalleryRules)
    retention: Retention = field(default_factory=Retention)
    timezone: str = "UTC"
    areas: Sequence[AreaSettings] = ()
    webhook: Webhook | None = None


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
        self.groups = Groups(database, self.site.gallery_rules)
        self.recorder = Recorder(database, self.site.retention)
        journal = self.recorder.journal
        events = Events(database, journal, redis, self.site.webhook)
        self.alerts = alerts.Alerts(events, journal.events())
        self.areas = Areas(database, journal, self.site.areas, self.site.timezone, time.time)
        # Replaced, never changed in place, so that reading needs no lock.
        self._cameras: dict[str, Camera] = {}
        self._changing = threading.Lock()
        self.metrics = Metrics(
            lambda: [camera.figures() for camera in self.cameras()],
            self._figures,
            redis,
            {"model": model.name, "backend": model.backend_name, "device": model.device},
        )
        self._shared = Shared(
            model,
            database,
            self.groups,
            self.areas,
            self.recorder,
            events,
            Scheduler(model.workers),
            redis,
            observe_latency or self.metrics.latency.observe,
            decoder,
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

    @property
    def ready(self) -> bool:
        return self._shared.scheduler.running

    def cameras(self) -> list[Camera]:
        return [camera for _, camera in sorted(self._cameras.items())]

    def get(self, camera_id: str) -> Camera:
        camera = self._cameras.get(camera_id)
        if camera is None:
            raise UnknownError("there is no camera with this id")
        return camera

    def results(self) -> dict[str, FrameResult]:
        """Give the fresh results, by camera."""
        fresh = {name: camera.fresh() for name, camera in self._cameras.items()}
        return {name: analysed.result for name, analysed in fresh.items() if analysed}

    def add(self, settings: CameraSettings) -> Camera:
        with self._changing:
            if settings.id in self._cameras:
                raise ConflictError(f"id: there is already a camera {settings.id}")
            if len(self._cameras) >= MAX_CAMERAS:
                raise ConflictError(f"one process holds at most {MAX_CAMERAS} cameras")
            self._shared.database.save_camera(settings)
            return self._start(settings, read_only=False)

    def change(self, camera_id: str, edit: Callable[[CameraSettings], CameraSettings]) -> Camera:
        with self._changing:
            camera = self._writable(camera_id)
            settings = edit(camera.settings)
            self._shared.database.save_camera(settings)
            camera.change(settings)
            self._drop_empty_groups()
            return camera

    def remove(self, camera_id: str) -> None:
        with self._changing:
            camera = self._writable(camera_id)
            self._shared.database.delete_camera(camera_id)
            self._cameras = {key: each for key, each in self._cameras.items() if each is not camera}
            camera.stop()
            self.recorder.journal.keep_totals(camera_id, {})
            self._drop_empty_groups()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        self._shared.scheduler.close()
        for camera in self.cameras():
            camera.stop()
        self._shared.events.close()
        self.recorder.close()
        # Readers get a moment to end their RTSP sessions, of which cameras allow only a few.
        deadline_s = time.monotonic() + _TEARDOWN_S
        for camera in self.cameras():
            camera.join(max(deadline_s - time.monotonic(), 0))

    def _start(self, settings: CameraSettings, *, read_only: bool) -> Camera:
        camera = Camera(settings, self._shared, read_only=read_only)
        self._cameras = self._cameras | {settings.id: camera}
        return camera

    def _drop_empty_groups(self) -> None:
        self.groups.keep({camera.settings.group for camera in self.cameras()})

    def _writable(self, camera_id: str) -> Camera:
        camera = self.get(camera_id)
        if camera.read_only:
            raise ConflictError(f"camera {camera_id} is read-only: it comes from the config file")
        return camera

    def _watch(self) -> None:
        while not self._closed.wait(_HEALTH_INTERVAL_S):
            self.groups.expire()
            for camera in self.cameras():
                camera.report_health()
            self.areas.reset_due()
            self.alerts.check(self._readings(), time.monotonic())

    def _readings(self) -> Iterator[alerts.Reading]:
        results = self.results()
        for name, camera in self._cameras.items():
            yield from alerts.of_camera(camera.settings, camera.health(), results.get(name))
        for area in self.areas:
            yield from area.readings(results)

    def _figures(self) -> SiteFigures:
        results, webhook = self.results(), self.site.webhook
        return SiteFigures(
            [gallery.visitors() for gallery in self.groups.galleries.values()],
            {area.settings.id: area.figures(results) for area in self.areas},
            {(c or "", a or "", name): bool(e) for (c, a, name), e in self.alerts.firing.items()},
            webhook.failed if webhook else None,
            self.recorder.error is None,
        )
