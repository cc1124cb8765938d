"""A camera's link to its source: the reader, and the status that follows from what it hears."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from av.codec.hwaccel import HWAccel

from headcount.ingest.camera_reader import CameraReader
from headcount.ingest.frames import Decoded, FrameShaper
from headcount.ingest.watch import NO_PICTURES
from headcount.settings.camera import CameraSettings

Status = Literal["connecting", "online", "degraded", "offline"]

# The reader's own time-outs are shorter, but a read that gets only keep-alives never returns.
_WATCHDOG_S = 13.0


class Health(NamedTuple):
    status: Status
    error: str | None = None


class Connection:
    """A `Listener`. A change of settings makes a new one, and the old reader then goes unheard.

    Attributes:
        session: Goes up at each failure. Frames of different sessions share no clip.
    """

    def __init__(
        self,
        settings: CameraSettings,
        on_frame: Callable[["Connection", Decoded], None],
        on_damage: Callable[[], None],
        hardware: HWAccel | None,
    ) -> None:
        self.session = 0
        self.on_damage = on_damage
        self._on_frame = on_frame
        self._health = Health("connecting")
        self._heard_s = time.monotonic()
        self.shaper = FrameShaper(settings)
        self.reader = CameraReader(settings, self, hardware)

    def health(self) -> Health:
        if self._health.status != "offline" and time.monotonic() - self._heard_s > _WATCHDOG_S:
            return Health("offline", NO_PICTURES)
        return self._health

    def on_video(self) -> None:
        self._heard_s = time.monotonic()

    def on_frame(self, decoded: Decoded) -> None:
        self._health = Health("online")
        self._on_frame(self, decoded)

    def on_failure(self, cause: str) -> None:
        self.session += 1
        self._health = Health("offline", cause)
