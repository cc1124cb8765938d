"""A camera's last seconds, as JPEGs in memory."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter

from headcount.events import AlertKey
from headcount.pipeline import Analysed
from headcount.render.pictures import jpeg
from headcount.render.stored import blurred_if_asked
from headcount.settings.camera import AnalysisSettings

# An incident reaches this far to either side of its alert.
SPAN_S = 10.0
# News of an alert takes a moment to come from a fleet's leader, and a disk may be slow.
KEPT_S = SPAN_S + 5
_MAX_SIDE, _QUALITY = 960, 70
# This lets every frame of 5 a second pass, though they come a little unevenly.
_MIN_STEP_S = 0.15
# With `KEPT_S`, this bounds the memory at 6 MB and one picture.
_BYTES_PER_S = 400_000


class BufferedFrame(NamedTuple):
    """`values` are the figures of the rules that keep pictures."""

    time_s: float
    jpeg: bytes
    size: tuple[int, int]
    blurred: bool
    values: Mapping[AlertKey, Any]


class FrameBuffer:
    """One thread adds. Pictures that compress badly are taken further apart."""

    def __init__(self) -> None:
        # Replaced, never changed in place, so that reading needs no lock.
        self.frames: Sequence[BufferedFrame] = ()
        self._last_frame: int | None = None
        self._reformatter = VideoReformatter()

    def expire(self, now_s: float) -> None:
        """After the clock was set back, the frames from its future go too."""
        self.frames = [each for each in self.frames if 0 <= now_s - each.time_s <= KEPT_S]

    def wants(self, analysed: Analysed, now_s: float) -> bool:
        rested = all(
            now_s - last.time_s >= max(_MIN_STEP_S, len(last.jpeg) / _BYTES_PER_S)
            for last in self.frames[-1:]
        )
        return rested and analysed.result["frame"] != self._last_frame

    def add(
        self,
        analysed: Analysed,
        settings: AnalysisSettings,
        now_s: float,
        values: Mapping[AlertKey, Any],
    ) -> None:
        """`settings` are those of now. Under `blur`, no sharp picture is held."""
        source = analysed.source
        scale = min(1, _MAX_SIDE / max(source.display.size))
        width, height = (max(1, round(side * scale)) for side in source.display.size)
        picture = blurred_if_asked(analysed, settings, (width, height))
        blurred = picture is not None
        if picture is None:
            picture = source.display.render(source.stored, (width, height), self._reformatter)
        data = jpeg(np.ascontiguousarray(picture), _QUALITY)
        frame = BufferedFrame(now_s, data, (width, height), blurred, values)
        self.frames, self._last_frame = [*self.frames, frame], analysed.result["frame"]
