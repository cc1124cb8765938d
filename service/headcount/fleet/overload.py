"""The number of cameras that a worker's machine has shown that it can hold."""

import logging
import math

_log = logging.getLogger(__name__)

# A camera is handed over after this much overload. It is more than `Pace` takes to forget one.
_PATIENCE_S = 20.0
# An overload is over when it has not been seen for this long.
_CALM_S = 30.0
# The wait before a worker tries one more camera to relieve another. It doubles when a try fails.
_FIRST_BACKOFF_S, _LAST_BACKOFF_S = 600.0, 86_400.0
_LONGEST_ROUND_S = 2.0


class CameraLimit:
    """It falls under overload, and rises only for a camera that needs a place.

    So no camera is moved back just to even out the load.
    """

    def __init__(self, capacity: int) -> None:
        self.value = self._ceiling = self._capacity = capacity
        self._held, self._strain_s, self._backoff_s = 0, 0.0, _FIRST_BACKOFF_S
        self._updated_s = self._overloaded_s = self._raised_s = -math.inf

    def update(self, held: int, now_s: float, *, overloaded: bool) -> None:
        round_s = min(now_s - self._updated_s, _LONGEST_ROUND_S)
        if held < self._held:
            self._strain_s = 0.0
        self._held, self._updated_s = held, now_s
        if overloaded:
            self._overloaded_s, self._strain_s = now_s, self._strain_s + round_s
        elif now_s - self._overloaded_s >= _CALM_S:
            self._strain_s, self._ceiling = 0.0, max(self._ceiling, held)
        # A camera that is too much by itself would only be passed from worker to worker.
        if self._strain_s >= _PATIENCE_S and self._ceiling > (fewer := max(held - 1, 1)):
            _log.warning("the worker is overloaded, so it offers a camera to one that has room")
            if self._raised_s > -math.inf:
                self._backoff_s = min(2 * self._backoff_s, _LAST_BACKOFF_S)
            self._ceiling, self._raised_s = fewer, -math.inf
        self.value = min(self._ceiling, held) if overloaded else self._ceiling

    def make_room(self, now_s: float, *, unassigned: bool) -> None:
        """Try one more camera: one that no worker holds, or else one of an overloaded worker."""
        rested = now_s - self._overloaded_s >= (_CALM_S if unassigned else self._backoff_s)
        is_full = self._held == self._ceiling < self._capacity
        if is_full and rested and now_s - self._raised_s >= _PATIENCE_S:
            self._ceiling, self._raised_s = self._ceiling + 1, now_s
