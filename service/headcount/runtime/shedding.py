"""Decides what the whole process gives up while it cannot keep up with its cameras."""

import logging
import statistics
from collections.abc import Sequence

_log = logging.getLogger(__name__)

# Each step is given this long to show in the cameras' rates.
_SETTLE_S = 10.0
# How long a step is kept before doing without it is tried. It doubles while such tries fail.
_FIRST_HOLD_S, _LAST_HOLD_S = 30.0, 960.0
# While cameras get more results a second than this, key frames alone would give them fewer.
_STARVED_FPS = 2.0
# Key frames further apart would leave a camera without a fresh result.
_MAX_KEY_GAP_S = 2.5


class Shedding:
    """All cameras give up the same, but an urgent one keeps its frames for longer.

    Attributes:
        level: At 1, re-ID is off. At 2, cameras also decode only their key frames.
        key_frames_within_s: A camera does so only if its key frames come at least this often.
    """

    def __init__(self) -> None:
        self.level, self.key_frames_within_s = 0, 0.0
        self._hold_s, self._changed_s = _FIRST_HOLD_S, -2 * _LAST_HOLD_S
        self._overloaded_s = 0.0

    def update(self, overloaded_fps: Sequence[float], now_s: float) -> None:
        """Take the results a second of each camera that is overloaded."""
        since_s = now_s - self._changed_s
        if overloaded_fps:
            self._overloaded_s = now_s
        if self.level == 0 and overloaded_fps:
            again = since_s < _FIRST_HOLD_S
            self._hold_s = min(2 * self._hold_s, _LAST_HOLD_S) if again else _FIRST_HOLD_S
            self._change(1, now_s, "the machine is overloaded, so re-ID is switched off")
        elif self.level == 1 and now_s - self._overloaded_s >= self._hold_s:
            self._change(0, now_s, "the overload has passed, so re-ID is switched on again")
        elif self.level == 1 and overloaded_fps and since_s >= _SETTLE_S:
            if (fps := statistics.median(overloaded_fps)) < _STARVED_FPS:
                # Each camera then still gets half as many results as it had, or more.
                self.key_frames_within_s = 2 / max(fps, 2 / _MAX_KEY_GAP_S)
                self._change(2, now_s, "the machine is still overloaded, so decoding is cut down")
        elif self.level == 2 and (since_s >= _FIRST_HOLD_S or not overloaded_fps):
            self.key_frames_within_s = 0.0
            self._change(1, now_s, "trying to decode all frames again")

    def key_frames_for(self, fps: float, *, urgent: bool) -> float:
        """Give `key_frames_within_s` for a camera that gets `fps` results a second."""
        return 0.0 if urgent and fps >= _STARVED_FPS else self.key_frames_within_s

    def _change(self, level: int, now_s: float, message: str) -> None:
        _log.log(logging.WARNING if level > self.level else logging.INFO, message)
        self.level, self._changed_s = level, now_s
