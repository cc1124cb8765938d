"""Gives a lone frame all the cores, and each of many frames one."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_HOLD_S = 2.0


def limit_opencv_threads(most: int) -> None:
    """This only ever lowers their number, so a program's own lower choice stands."""
    if cv2.getNumThreads() > most:
        cv2.setNumThreads(most)


class CoreSharing:
    """A `Runner` or a `ByCell`. A frame ends sooner on many cores, but takes more of their time.

    Args:
        wide: Runs a frame on all the cores.
        narrow: Runs it on the caller's thread. It takes over for a while whenever more frames run
            at once than half the cores.
    """

    def __init__(
        self, wide: Any, narrow: Any, cores: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._wide, self._narrow, self._cores, self._clock = wide, narrow, cores, clock
        self._running, self._crowded_s = 0, -math.inf
        self._counting = threading.Lock()

    def encode(self, picture: NDArray[np.uint8], *cells: object) -> Any:
        with self._runner() as runner:
            return runner.encode(picture, *cells)

    def maps(self, clip: Sequence[Any], *cells: object) -> NDArray[np.float32]:
        with self._runner() as runner:
            maps: NDArray[np.float32] = runner.maps(clip, *cells)
        return maps

    @contextmanager
    def _runner(self) -> Iterator[Any]:
        with self._counting:
            self._running += 1
            if self._running > self._cores / 2:
                self._crowded_s = self._clock()
        try:
            yield self._narrow if self._clock() - self._crowded_s < _HOLD_S else self._wide
        finally:
            with self._counting:
                self._running -= 1
