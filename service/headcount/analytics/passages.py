"""Sorts a line's crossings into visitors and staff, and leaves out those who turn back."""

from collections import Counter, deque
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from headcount.analytics.lines import FORGET_AFTER_S, Passage
from headcount.results import CountedAs, Direction, Flow

FLOW_S = 60.0


class _Held(NamedTuple):
    direction: Direction
    due_s: float


class VisitorFilter:
    """Holds each crossing for `min_stay_s`, or until its track is gone and so cannot turn back."""

    def __init__(self, min_stay_s: float, unfinished: Mapping[CountedAs, int]) -> None:
        """`unfinished` crossings were held when the tracks were last lost. They count at once."""
        self._min_stay_s, self._unfinished = min_stay_s, list(Counter(unfinished).elements())
        self._held: dict[int, _Held] = {}
        self._seen_s: dict[int, float] = {}
        self._staff: set[int] = set()

    @property
    def held(self) -> dict[CountedAs, int]:
        return dict(Counter(map(self._counted_as, self._held)))

    def update(
        self,
        passages: Sequence[Passage],
        tracks: Collection[int],
        staff: Collection[int],
        pts_s: float,
        *,
        ending: bool,
    ) -> list[tuple[CountedAs, int | None]]:
        """Take a frame's crossings, its tracks, and those of them that stay in a staff zone.

        Give what counts now, with its track. When the source is `ending`, nothing is held.
        """
        counted: list[tuple[CountedAs, int | None]] = [(each, None) for each in self._unfinished]
        self._unfinished = []

        def release(track: int) -> None:
            counted.append((self._counted_as(track), track))
            del self._held[track]

        self._staff.update(staff)
        for direction, track in passages:
            before = self._held.get(track)
            if before and before.direction != direction and pts_s <= before.due_s:
                del self._held[track]
                continue
            if before:
                release(track)
            self._held[track] = _Held(direction, pts_s + self._min_stay_s)
        self._seen_s = {
            track: pts_s if track in tracks else self._seen_s[track]
            for track in {*self._held, *self._staff}
        }
        gone = {track for track, seen_s in self._seen_s.items() if pts_s - seen_s > FORGET_AFTER_S}
        for track, (_, due_s) in list(self._held.items()):
            if ending or pts_s >= due_s or track in gone:
                release(track)
        self._staff -= gone
        return counted

    def _counted_as(self, track: int) -> CountedAs:
        return "staff" if track in self._staff else self._held[track].direction


class FlowMeter:
    """The crossings of a line in the last minute. None is held or left out."""

    def __init__(self) -> None:
        self._times_s: dict[Direction, deque[float]] = {"in": deque(), "out": deque()}
        self._first_s: float | None = None

    def update(self, passages: Sequence[Passage], pts_s: float) -> Flow:
        if self._first_s is None:
            self._first_s = pts_s
        for direction, _ in passages:
            self._times_s[direction].append(pts_s)
        for times_s in self._times_s.values():
            while times_s and pts_s - times_s[0] >= FLOW_S:
                times_s.popleft()
        span_s = round(min(pts_s - self._first_s, FLOW_S), 1)
        return {"in": len(self._times_s["in"]), "out": len(self._times_s["out"]), "span_s": span_s}
