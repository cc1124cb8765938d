"""Works out how long a live stream's packets have waited to be read.

They wait in the system's buffers, which note no time of arrival. So their timestamps are compared
with the clock. A camera's clock may be slow, and so a reader that mostly waits for packets is taken
to be up to date, whatever the timestamps say.
"""

import math
from dataclasses import dataclass

_WINDOW_S = 0.4
_IDLE_SHARE = 2 / 3
# A reader that has to wait this long for two packets in a row has nothing left to read.
_LONG_READ_S = 0.25
# Clocks that are sound differ by far less than this share.
_DRIFT = 0.001
_MAX_REORDER_S = 1.0
_SMOOTHING = 0.05


@dataclass
class _Window:
    first_lag_s: float
    least_lag_s: float
    length_s: float = 0.0
    read_s: float = 0.0


class Backlog:
    """An estimate of one stream's lag. Its times are those of a steady clock.

    Attributes:
        lag_s: How long the newest packet had waited when it was read.
        step_s: The usual time from one frame to the next, or 0 until that is known.
        last_read_s: How long the reader had to wait for the newest packet.
    """

    def __init__(self) -> None:
        self.lag_s = self.step_s = self.last_read_s = 0.0
        self._noted_s: float | None = None
        self._stamp_s: float | None = None
        self._arrival_s, self._window, self._steps = -math.inf, _Window(0, 0), 0

    def note(self, stamp_s: float | None, now_s: float, read_s: float) -> None:
        """Take a packet that the reader had to wait `read_s` for."""
        before_s, self._noted_s = self._noted_s, now_s
        elapsed_s = 0.0 if before_s is None else now_s - before_s
        step_s = self._advance(stamp_s, elapsed_s)
        if before_s is not None:
            self._steps += 1
            usual_s = min(step_s, _MAX_REORDER_S)
            self.step_s += (usual_s - self.step_s) * max(1 / self._steps, _SMOOTHING)
        self.lag_s = max(self.lag_s + elapsed_s * (1 - _DRIFT) - step_s, 0)
        if min(read_s, self.last_read_s) > _LONG_READ_S:
            self.lag_s = 0.0
        self.last_read_s = read_s
        self._forgive_if_idle(elapsed_s, read_s)

    def arrival_s(self, stamp_s: float | None) -> float:
        """Give when a picture came that the decoder has just given out."""
        held_s = 0.0 if stamp_s is None or self._stamp_s is None else self._stamp_s - stamp_s
        age_s = self.lag_s + (held_s if 0 < held_s < _MAX_REORDER_S else 0)
        self._arrival_s = max(self._arrival_s, (self._noted_s or 0) - age_s)
        return self._arrival_s

    def _advance(self, stamp_s: float | None, elapsed_s: float) -> float:
        """Give the time that the stream has moved on. Without a sound stamp, the clock tells."""
        newest_s, self._stamp_s = self._stamp_s, stamp_s
        if stamp_s is None or newest_s is None or stamp_s == newest_s:
            return elapsed_s
        if -_MAX_REORDER_S < stamp_s - newest_s < 0:
            self._stamp_s = newest_s
            return 0.0
        # A stamp that would lie in the future comes from a clock that was set.
        sound = 0 < stamp_s - newest_s < elapsed_s + self.lag_s + _MAX_REORDER_S
        return stamp_s - newest_s if sound else elapsed_s

    def _forgive_if_idle(self, elapsed_s: float, read_s: float) -> None:
        window = self._window
        window.length_s, window.read_s = window.length_s + elapsed_s, window.read_s + read_s
        window.least_lag_s = min(window.least_lag_s, self.lag_s)
        if window.length_s < _WINDOW_S:
            return
        catching_up = window.first_lag_s - self.lag_s > window.length_s / 2
        if window.read_s >= _IDLE_SHARE * window.length_s and not catching_up:
            self.lag_s -= window.least_lag_s
        self._window = _Window(self.lag_s, self.lag_s)
