"""A camera's link to its source: the reader, and the status that follows from what it hears."""

import time
from collections.abc import Callable

from av.codec.hwaccel import HWAccel

from headcount.ingest.camera_reader import CameraReader
from headcount.ingest.faults import PictureMonitor
from headcount.ingest.frames import Decoded, FrameShaper
from headcount.ingest.streams import NO_PICTURES
from headcount.settings.camera import CameraSettings
from headcount.settings.hosts import AllowedHosts
from headcount.status import Health

# The reader's own time-outs are shorter, but an attempt to connect may take several in a row.
_WATCHDOG_S = 13.0


class Connection:
    """A camera's reader and its `Listener`. New settings make a new one, and mute the old.

    Attributes:
        session: Goes up at each failure. Frames of different sessions share no clip.
    """

    def __init__(
        self,
        settings: CameraSettings,
        on_frame: Callable[["Connection", Decoded], None],
        on_drop: Callable[[str], None],
        hardware: HWAccel | None,
        hosts: AllowedHosts,
        delay_s: float = 0.0,
    ) -> None:
        self.session = 0
        self._on_frame, self._on_drop = on_frame, on_drop
        self._health = Health("connecting")
        self._heard_s = time.monotonic()
        self.shaper, self.monitor = FrameShaper(settings), PictureMonitor(settings)
        self.reader = CameraReader(settings, self, hardware, hosts, delay_s)

    def close(self) -> None:
        """Also let go of the camera, so that its memory does not wait for the garbage collector."""
        self.reader.stop()
        self._on_frame, self._on_drop = lambda *_: None, lambda _: None

    def health(self) -> Health:
        if self._health.status != "offline" and time.monotonic() - self._heard_s > _WATCHDOG_S:
            return Health("offline", NO_PICTURES)
        if self._health.status == "online" and (fault := self.monitor.lasting_fault):
            return Health("degraded", fault)
        return self._health

    def on_video(self) -> None:
        self._heard_s = time.monotonic()

    def on_frame(self, decoded: Decoded) -> None:
        self._health = Health("online")
        self._on_frame(self, decoded)

    def on_damage(self) -> None:
        self._on_drop("corrupt")

    def on_missed(self) -> None:
        self._on_drop("overload")

    def on_failure(self, cause: str) -> None:
        self.session += 1
        self._health = Health("offline", cause)
