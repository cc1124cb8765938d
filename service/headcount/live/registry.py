"""The set of running cameras, kept in step with the database."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from av.codec.hwaccel import HWAccel

from headcount.inference.backend import Model
from headcount.live.camera import Camera, Shared
from headcount.live.groups import Groups
from headcount.live.scheduler import Scheduler
from headcount.publish.metrics import Metrics
from headcount.publish.redis_streams import RedisPublisher
from headcount.settings.camera import CameraSettings
from headcount.settings.server import MAX_CAMERAS
from headcount.store.database import Database
from headcount.tracking.gallery import GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_HEALTH_INTERVAL_S = 0.2
_TEARDOWN_S = 1.0


class UnknownCameraError(HeadcountError):
    pass


class ConflictError(HeadcountError):
    pass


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
        gallery_rules: GalleryRules | None = None,
        observe_latency: Callable[[float], None] | None = None,
    ) -> None:
        self.model = model
        self.groups = Groups(database, gallery_rules or GalleryRules())
        # Replaced, never changed in place, so that reading needs no lock.
        self._cameras: dict[str, Camera] = {}
        self._changing = threading.Lock()
        self.metrics = Metrics(
            lambda: [camera.figures() for camera in self.cameras()],
            lambda: [gallery.visitors() for gallery in self.groups.galleries.values()],
            redis,
            {"model": model.name, "backend": model.backend_name, "device": model.device},
        )
        stored = database.cameras()
        self._shared = Shared(
            model,
            database,
            self.groups,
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
            raise UnknownCameraError("there is no camera with this id")
        return camera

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
            self._drop_empty_groups()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        self._shared.scheduler.close()
        for camera in self.cameras():
            camera.stop()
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
