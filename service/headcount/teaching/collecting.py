"""Fills each new lesson from its running camera, for a set time."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from headcount.pipeline import Analysed
from headcount.runtime.analyser import Analyser
from headcount.runtime.clock import Clock
from headcount.teaching.lesson import Lesson
from headcount.teaching.picking import Candidate, Picker
from headcount_models.errors import HeadcountError


@dataclass
class _Collection:
    lesson: Lesson
    picker: Picker
    until_s: float
    newest: Analysed | None = None
    numbers: Iterator[int] = field(default_factory=itertools.count)


class Collector:
    """Any thread may call it."""

    def __init__(self, analyser: Analyser, clock: Clock) -> None:
        self._analyser, self._clock = analyser, clock
        self._running: dict[str, _Collection] = {}
        self._writing = threading.Lock()

    def start(self, lesson: Lesson, frames: int, seconds: float) -> None:
        until_s = self._clock.steady_s() + seconds
        with self._writing:
            self._running[lesson.album.camera] = _Collection(lesson, Picker(frames), until_s)

    def stop(self, camera: str) -> None:
        with self._writing:
            self._running.pop(camera, None)

    def left_s(self, camera: str) -> float | None:
        running = self._running.get(camera)
        return max(running.until_s - self._clock.steady_s(), 0) if running else None

    def observe(self, camera: str, analysed: Analysed) -> None:
        if running := self._running.get(camera):
            running.newest = analysed

    def tend(self) -> None:
        """What stops a collection early, such as a full disk, is noted in its album."""
        with self._writing:
            for camera, running in list(self._running.items()):
                try:
                    self._consider(camera, running)
                except HeadcountError as error:
                    del self._running[camera]
                    with suppress(HeadcountError):
                        running.lesson.album.write_record("picking", {"error": str(error)})
                else:
                    if self._clock.steady_s() >= running.until_s:
                        del self._running[camera]

    def _consider(self, camera: str, running: _Collection) -> None:
        analysed, running.newest = running.newest, None
        if analysed:
            number = next(running.numbers)
            if (goes := running.picker.offer(number, Candidate.of(analysed))) != number:
                running.lesson.add(number, analysed, self._analyser.listed(camera), goes)
