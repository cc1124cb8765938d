"""How well the machine has kept up with one camera in the last few seconds."""

from collections import deque
from collections.abc import Callable

_WINDOW_S = 10
_KEPT_RESULTS = 1000
# A stream starts with a burst, and may stall once, on a machine that has time to spare.
_SECONDS_WITH_DROPS = 3


class Pace:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._results_s: deque[float] = deque(maxlen=_KEPT_RESULTS)
        self._drops_s: deque[int] = deque(maxlen=_SECONDS_WITH_DROPS)

    def note_result(self) -> None:
        self._results_s.append(self._clock())

    def note_drop(self) -> None:
        second = int(self._clock())
        if second not in self._drops_s:
            self._drops_s.append(second)

    @property
    def fps(self) -> float:
        now_s = self._clock()
        recent_s = [each for each in self._results_s.copy() if now_s - each <= _WINDOW_S]
        if len(recent_s) < 2:
            return len(recent_s) / _WINDOW_S
        # Silence since the last result counts once it is longer than the usual gap.
        gap_s = (recent_s[-1] - recent_s[0]) / (len(recent_s) - 1)
        return 1 / max(gap_s, (now_s - recent_s[0]) / len(recent_s))

    @property
    def overloaded(self) -> bool:
        drops_s = self._drops_s.copy()
        return len(drops_s) == _SECONDS_WITH_DROPS and self._clock() - drops_s[0] <= _WINDOW_S
