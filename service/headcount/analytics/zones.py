"""Follows the visits to a zone."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections
from headcount.results import Direction

# A visit counts once it has lasted the first, and ends after the second with no sign of it inside.
# So someone who stands on the edge, or is hidden for a moment, makes one visit.
_SETTLE_S, _GRACE_S = 0.3, 3.0
# Someone who vanishes while sitting or standing still has more likely been missed than left.
_STILL_GRACE_S = 12.0
_RECENT_VISITS = 20
_RECENT_EXITS = 10


@dataclass(slots=True)
class Visit:
    first_s: float
    last_s: float
    grace_s: float = _GRACE_S
    counted: bool = False

    @property
    def length_s(self) -> float:
        return self.last_s - self.first_s


class QueuePace:
    """How fast people leave a zone. Its clock stops while there is nobody to serve."""

    def __init__(self) -> None:
        self._busy_s = 0.0
        self._exits_s: deque[float] = deque([0.0], maxlen=_RECENT_EXITS + 1)
        self._pts_s: float | None = None

    def update(self, pts_s: float, exits: int, *, busy: bool) -> None:
        if busy and self._pts_s is not None:
            self._busy_s += max(pts_s - self._pts_s, 0)
        self._pts_s = pts_s
        self._exits_s += [self._busy_s] * exits

    def pause(self) -> None:
        self._pts_s = None

    def wait_s(self, people: int) -> float | None:
        """Give the time until all of them have left, by Little's law. It needs one exit to know."""
        if not people:
            return 0.0
        first_s, last_s, exits = self._exits_s[0], self._exits_s[-1], len(self._exits_s) - 1
        if not exits:
            return None
        # A queue that has stalled is at best about to lose its next person.
        apart_s = max((last_s - first_s) / exits, (self._busy_s - first_s) / (exits + 1))
        return round(max(people * apart_s, self._busy_s - last_s), 1)


class Visits:
    """One zone's open and recent visits.

    Attributes:
        longest_s: The longest of those that go on.
        present: By track, the visits that count of those who are inside in the newest frame.
    """

    def __init__(self, unfinished: int = 0) -> None:
        """`unfinished` visits were going on when the last run ended. They end at once."""
        self._open: dict[int, Visit] = {}
        self._lengths_s: deque[float] = deque(maxlen=_RECENT_VISITS)
        self._cut_short = unfinished
        self.longest_s, self.pace = 0.0, QueuePace()
        self.present: dict[int, Visit] = {}

    @property
    def mean_s(self) -> float | None:
        return round(sum(self._lengths_s) / len(self._lengths_s), 1) if self._lengths_s else None

    def update(
        self, people: Detections, inside: NDArray[np.bool_], pts_s: float, min_visit_s: float
    ) -> list[tuple[Direction, float | None]]:
        """Take the people and which of them are inside, and give the entries and exits.

        An exit comes with the length of its visit, if that is known.
        """
        moves: list[tuple[Direction, float | None]] = [("out", None)] * self._cut_short
        self._cut_short, self.present = 0, {}
        rows = zip(people.track.tolist(), inside.tolist(), people.still.tolist(), strict=True)
        for track, is_inside, still in rows:
            if track and is_inside:
                visit = self._open.get(track) or self._open.setdefault(track, Visit(pts_s, pts_s))
                visit.last_s, visit.grace_s = pts_s, _STILL_GRACE_S if still else _GRACE_S
                if not visit.counted and visit.length_s >= max(_SETTLE_S, min_visit_s):
                    visit.counted = True
                    moves.append(("in", None))
                if visit.counted:
                    self.present[track] = visit
            elif track in self._open:
                self._open[track].grace_s = _GRACE_S
        for track in [t for t, each in self._open.items() if pts_s - each.last_s > each.grace_s]:
            if (ended := self._open.pop(track)).counted:
                self._lengths_s.append(ended.length_s)
                moves.append(("out", ended.length_s))
        exits = sum(stay_s is not None for _, stay_s in moves)
        self.pace.update(pts_s, exits, busy=bool(inside.any()))
        stays = (each.length_s for each in self._open.values() if pts_s - each.last_s <= _GRACE_S)
        self.longest_s = round(max(stays, default=0.0), 1)
        return moves

    def forget_tracks(self) -> None:
        """End the visits, whose lengths are then unknown."""
        self._cut_short += sum(visit.counted for visit in self._open.values())
        self._open = {}
        self.pace.pause()
