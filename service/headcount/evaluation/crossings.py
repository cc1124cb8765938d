"""Scores counted crossings against a tally of the true ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from headcount.results import FrameResult

Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, ...] = ("in", "out")
PAIRING_S = 1.5


class Crossing(NamedTuple):
    time_s: float
    line: str
    direction: Direction


@dataclass(frozen=True)
class CrossingScore:
    """`right` pairs each counted crossing with its true one."""

    right: list[tuple[Crossing, Crossing]]
    false: list[Crossing]
    missed: list[Crossing]

    @property
    def f1(self) -> float | None:
        """None where nobody crossed and nobody was counted."""
        total = 2 * len(self.right) + len(self.false) + len(self.missed)
        return 2 * len(self.right) / total if total else None


def counted_crossings(results: Iterable[FrameResult]) -> list[Crossing]:
    """Read the crossings of one recording from the rise of its lines' totals."""
    crossings: list[Crossing] = []
    totals: dict[tuple[str, Direction], int] = {}
    for result in results:
        for line, figures in result["lines"].items():
            for direction in DIRECTIONS:
                rise = figures[direction] - totals.get((line, direction), 0)
                crossings += [Crossing(result["pts"], line, direction)] * rise
                totals[line, direction] = figures[direction]
    return crossings


def score_crossings(
    counted: Sequence[Crossing], true: Sequence[Crossing], doubtful: Iterable[Crossing] = ()
) -> CrossingScore:
    """Pair crossings of the same line and direction, one to one, within `PAIRING_S`.

    A `doubtful` crossing is taken for true only where that makes one more pair.
    """
    score = _paired(counted, true)
    for crossing in doubtful:
        more = _paired(counted, [*(partner for _, partner in score.right), crossing])
        if not more.missed:
            score = CrossingScore(more.right, more.false, score.missed)
    return score


def _paired(counted: Sequence[Crossing], true: Sequence[Crossing]) -> CrossingScore:
    """In order of time, each takes the earliest partner that it can, which makes the most pairs."""
    score = CrossingScore([], [], [])
    for kind in sorted({each[1:] for each in (*counted, *true)}):
        waiting = sorted((each for each in true if each[1:] == kind), reverse=True)
        for crossing in sorted(each for each in counted if each[1:] == kind):
            while waiting and _apart_s(waiting[-1], crossing) > PAIRING_S:
                score.missed.append(waiting.pop())
            if waiting and _apart_s(crossing, waiting[-1]) <= PAIRING_S:
                score.right.append((crossing, waiting.pop()))
            else:
                score.false.append(crossing)
        score.missed.extend(waiting)
    return CrossingScore(sorted(score.right), sorted(score.false), sorted(score.missed))


def _apart_s(earlier: Crossing, later: Crossing) -> float:
    return round(later.time_s - earlier.time_s, 6)
