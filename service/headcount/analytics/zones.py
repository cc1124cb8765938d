"""Follows the visits to a zone."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from headcount.results import Direction

# A visit counts once it has lasted the first, and ends after the second with no sign of it inside.
# So someone who stands on the edge, or is hidden for a moment, makes one visit.
_SETTLE_S, _GRACE_S = 0.3, 3.0
_RECENT_VISITS = 20


@dataclass(slots=True)
class _Visit:
    first_s: float
    last_s: float

    @property
    def length_s(self) -> float:
        return self.last_s - self.first_s


class Visits:
    """`longest_s` is the longest of the stays that go on."""

    def __init__(self) -> None:
        self._open: dict[int, _Visit] = {}
        self._lengths_s: deque[float] = deque(maxlen=_RECENT_VISITS)
        self._cut_short = 0
        self.longest_s = 0.0

    @property
    def mean_s(self) -> float | None:
        return round(sum(self._lengths_s) / len(self._lengths_s), 1) if self._lengths_s else None

    def update(self, inside: Iterable[int | None], pts_s: float) -> list[Direction]:
        """Take the tracks that are inside, and give the entries and exits."""
        moves: list[Direction] = ["out"] * self._cut_short
        self._cut_short = 0
        for track in filter(None, inside):
            visit = self._open.get(track) or self._open.setdefault(track, _Visit(pts_s, pts_s))
            if visit.length_s < _SETTLE_S <= pts_s - visit.first_s:
                moves.append("in")
            visit.last_s = pts_s
        for track in [t for t, visit in self._open.items() if pts_s - visit.last_s > _GRACE_S]:
            if (length_s := self._open.pop(track).length_s) >= _SETTLE_S:
                self._lengths_s.append(length_s)
                moves.append("out")
        self.longest_s = round(max((each.length_s for each in self._open.values()), default=0.0), 1)
        return moves

    def forget_tracks(self) -> None:
        """End the visits, whose lengths are then unknown."""
        self._cut_short += sum(visit.length_s >= _SETTLE_S for visit in self._open.values())
        self._open = {}
