"""The cameras that this process runs, and the models that they share."""

import time
from collections.abc import Collection, Mapping

from headcount.runtime.camera import Camera, Resources
from headcount.runtime.errors import NO_CAMERA, UnavailableError, require_known
from headcount.settings.camera import DEFAULT_FPS, CameraSettings
from headcount.store.protocols import Catalogue, Ledger

_TEARDOWN_S = 1.0
# The golden ratio spreads any number of cameras about evenly.
_STAGGER = 0.618


class Analyser:
    """One thread at a time may start, change and stop cameras."""

    def __init__(self, resources: Resources, catalogue: Catalogue) -> None:
        self._resources, self._catalogue = resources, catalogue
        self.model, self.groups, self.hosts = resources.model, resources.groups, resources.hosts
        self.models = resources.models
        self.shedding = resources.shedding
        # Replaced, never changed in place, so that reading needs no lock.
        self.cameras: Mapping[str, Camera] = {}

    def start(self, settings: CameraSettings, ledger: Ledger) -> None:
        """Cameras that start together would send their frames together, so they are staggered."""
        delay_s = len(self.cameras) * _STAGGER % 1 / DEFAULT_FPS
        camera = Camera(settings, self._resources, ledger, delay_s)
        self.cameras = {**self.cameras, settings.id: camera}

    def change(self, listed: Mapping[str, CameraSettings]) -> None:
        """Take the settings of all running cameras, and drop the groups that none is in."""
        for name, camera in self.cameras.items():
            if camera.settings is not listed[name]:
                camera.change(listed[name])
        self.groups.keep({camera.settings.group for camera in self.cameras.values()})

    def stop(self, names: Collection[str]) -> None:
        stopping = [self.cameras[name] for name in names]
        self.cameras = {name: each for name, each in self.cameras.items() if name not in names}
        for camera in stopping:
            camera.stop()

    def listed(self, camera_id: str) -> CameraSettings:
        """The settings are read anew, so that stricter privacy holds from its reply on."""
        return require_known(self._catalogue.cameras(), camera_id, NO_CAMERA).settings

    def named_models(self) -> set[str | None]:
        """Give the `model` of every camera, wherever it runs."""
        return {each.settings.model for each in self._catalogue.cameras().values()}

    def pictured(self, camera_id: str) -> tuple[Camera, CameraSettings]:
        settings = self.listed(camera_id)
        if not (camera := self.cameras.get(camera_id)):
            raise UnavailableError("the camera is starting, or moving to another worker")
        return camera, settings

    def tend(self) -> None:
        self.groups.expire()
        for camera in self.cameras.values():
            camera.tend()

    def load_models(self) -> None:
        self.models.keep({name for each in self.cameras.values() if (name := each.settings.model)})

    def shed(self) -> None:
        paces = [camera.pace for camera in self.cameras.values()]
        overloaded_fps = [pace.fps for pace in paces if pace.overloaded]
        self.shedding.update(overloaded_fps, self._resources.clock.steady_s())

    def stop_reading(self) -> None:
        """Call it first of all. Each step of a stop waits for the interpreter behind any reader."""
        for camera in self.cameras.values():
            camera.stop_reading()

    def close(self) -> None:
        """Give readers a moment to end their RTSP sessions, of which cameras allow only a few."""
        self._resources.scheduler.close()
        cameras, deadline_s = self.cameras, time.monotonic() + _TEARDOWN_S
        self.stop(cameras)
        for camera in cameras.values():
            camera.join(max(deadline_s - time.monotonic(), 0))
