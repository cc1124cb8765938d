"""Gives frames a time that only goes forward, and picks those to keep by it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import av

T = TypeVar("T")

_MAX_LIVE_LEAD_S = 5.0
_USUAL_STEP_S = 0.04
# The frame nearest to a tick is within half a step of it, but timestamps jitter.
_MARGIN_STEPS = 0.75
# A longer step is checked against so many frames after it.
_JUMP_S, _MAX_STRAYS = 1.0, 4
# A frame at either end has one neighbour, and is a stray only this far from it, and in steps.
_LONE_JUMP_S, _LONE_JUMP_STEPS = 600.0, 100


def without_strays(
    stamped: Iterable[tuple[T, float | None]],
) -> Iterator[tuple[T, float | None]]:
    """Restamp the frames of a file that lie far from where those before and after them agree.

    After a true pause or a reset of the clock, the stamps go on from the new time instead.
    """
    source, ahead = iter(stamped), deque[tuple[T, float | None]]()
    last_s, step_s, failures = None, 0.0, list[av.FFmpegError]()

    def upcoming_s(count: int) -> list[float]:
        try:
            ahead.extend(islice(source, max(count - len(ahead), 0)))
        except av.FFmpegError as error:
            # It is raised after the frames that came before it.
            failures.append(error)
        return [stamp_s for _, stamp_s in ahead if stamp_s is not None]

    def is_lone(jump_s: float, usual_s: float) -> bool:
        return usual_s > 0 and jump_s > max(_LONE_JUMP_S, _LONE_JUMP_STEPS * usual_s)

    while current := (ahead.popleft() if ahead else next(source, None)):
        item, stamp_s = current
        if stamp_s is not None and last_s is None and len(next_s := upcoming_s(2)) == 2:
            if is_lone(next_s[0] - stamp_s, next_s[1] - next_s[0]):
                stamp_s = 2 * next_s[0] - next_s[1]
        elif stamp_s is not None and last_s is not None and abs(stamp_s - last_s) > _JUMP_S:
            jump_s, next_s = abs(stamp_s - last_s), upcoming_s(_MAX_STRAYS)
            steps_s = (
                (back_s - last_s) / frames
                for frames, back_s in enumerate(next_s, 2)
                if 0 <= back_s - last_s < jump_s / 2
            )
            at_the_end = not next_s and is_lone(jump_s, step_s)
            stamp_s = last_s + next(steps_s, step_s if at_the_end else stamp_s - last_s)
        if stamp_s is not None:
            last_s, step_s = stamp_s, 0.0 if last_s is None else stamp_s - last_s
        yield item, stamp_s
    if failures:
        raise failures[0]


class Timeline:
    """Turns a source's timestamps into seconds from its first frame.

    A timestamp that is absent or goes back, or on a stream one that leaps ahead of the clock, is
    replaced: by the time since the last arrival on a stream, and by the usual step in a file.
    Where arrivals tell nothing, a leap is a step of `max_step_s` or more.
    """

    def __init__(self, step_s: float | None = None, max_step_s: float = math.inf) -> None:
        self._step_s, self._max_step_s = step_s or _USUAL_STEP_S, max_step_s
        self._elapsed_s: float | None = None
        self._stamp_s: float | None = None
        self._arrival_s: float | None = None

    def place(self, stamp_s: float | None, arrival_s: float | None = None) -> float:
        waited_s = None
        if arrival_s is not None and self._arrival_s is not None:
            waited_s = arrival_s - self._arrival_s
        step_s = self._step_s if waited_s is None else waited_s
        if stamp_s is not None and self._stamp_s is not None:
            stamped_s = stamp_s - self._stamp_s
            leap_s = self._max_step_s if waited_s is None else waited_s + _MAX_LIVE_LEAD_S
            if 0 < stamped_s < leap_s:
                step_s = stamped_s
            elif -1 < stamped_s <= 0 and waited_s is None:
                # Stamped out of order: the newest stamp stays the reference.
                step_s, stamp_s = 0.0, self._stamp_s
        self._elapsed_s = 0.0 if self._elapsed_s is None else self._elapsed_s + step_s
        self._stamp_s, self._arrival_s = stamp_s, arrival_s
        return self._elapsed_s


class Sampler:
    """Keeps the frame nearest to each tick of an `fps` clock; every frame if `fps` is 0.

    Whoever leaves out frames before it sees them sets `step_s`, the source's time between frames.
    All ticks but the first come later by `delay_s`.
    """

    def __init__(self, fps: float, delay_s: float = 0.0) -> None:
        self.fps, self.step_s = fps, math.inf
        self._interval_s = 1 / fps if fps else 0.0
        self._due_s: float | None = None
        self._previous_s, self._delay_s = 0.0, delay_s if fps else 0.0

    def keep(self, pts_s: float) -> bool:
        # A frame that is early by under half a step is nearer to the tick than the next will be.
        early_s = min(pts_s - self._previous_s, self.step_s, self._interval_s / 2) / 2
        self._previous_s = pts_s
        # Only a pause or a source slower than the clock is this late; the clock restarts there.
        if self._due_s is None or pts_s > self._due_s + self._interval_s * 3 / 4:
            self._due_s = pts_s
        elif pts_s < self._due_s - early_s:
            return False
        self._due_s += self._interval_s + self._delay_s
        self._delay_s = 0.0
        return True

    @property
    def due_in_s(self) -> float:
        """The time from the last frame to the next tick."""
        return 0.0 if self._due_s is None else self._due_s - self._previous_s

    def may_keep(self, ahead_s: float, *, in_order: bool) -> bool:
        """Judge a frame `ahead_s` after the last. Unless `in_order`, others may come between."""
        if self._due_s is None or self._interval_s <= self.step_s:
            return True
        margin_s = _MARGIN_STEPS * self.step_s
        past_s = self._previous_s + ahead_s - self._due_s + margin_s
        return past_s >= 0 and (in_order or past_s % self._interval_s <= 2 * margin_s)
