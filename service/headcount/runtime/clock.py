"""The time of day, for work that cannot be undone: it is not believed straight after a leap."""

import time
from collections.abc import Callable

_LEAP_S = 3600.0
_DOUBT_S = 600.0


class Clock:
    def __init__(
        self,
        wall_s: Callable[[], float] = time.time,
        steady_s: Callable[[], float] = time.monotonic,
    ) -> None:
        self.wall_s, self.steady_s = wall_s, steady_s
        self._offset_s = wall_s() - steady_s()
        self._doubted_until_s: float | None = None

    def believed_s(self) -> float | None:
        """Give the time, or None until a clock that leapt has come back or has stayed."""
        wall_s, steady_s = self.wall_s(), self.steady_s()
        if abs(wall_s - steady_s - self._offset_s) > _LEAP_S:
            until_s = self._doubted_until_s = self._doubted_until_s or steady_s + _DOUBT_S
            if steady_s < until_s:
                return None
        self._offset_s, self._doubted_until_s = wall_s - steady_s, None
        return wall_s
