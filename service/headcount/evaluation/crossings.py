"""Scores counted crossings against a tally of the true ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from headcount.pipeline import Analysed
from headcount.results import Direction, FrameResult

DIRECTIONS: tuple[Direction, ...] = ("in", "out")
PAIRING_S = 1.5
_REACH_S = PAIRING_S + 1e-6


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


def passages_of(analysed: Analysed) -> list[Crossing]:
    """Give a frame's crossings as a tally has them: those of staff and of U-turns too."""
    return [Crossing(analysed.result["pts"], *each[:2]) for each in analysed.figures.passages]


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
    score = CrossingScore([], [], [])
    for kind in {each[1:] for each in (*counted, *true)}:
        ours, theirs = (sorted(c for c in side if c[1:] == kind) for side in (counted, true))
        pairs = _best_pairs([each.time_s for each in ours], [each.time_s for each in theirs])
        # From the last, so that each place holds until it is used.
        score.right.extend((ours.pop(one), theirs.pop(other)) for one, other in pairs)
        score.false.extend(ours)
        score.missed.extend(theirs)
    return CrossingScore(sorted(score.right), sorted(score.false), sorted(score.missed))


def _best_pairs(counted_s: list[float], true_s: list[float]) -> Iterator[tuple[int, int]]:
    """Give the places of the most pairs that can be made, and of those the nearest in time.

    Both lists are in order, and some best pairing keeps that order, so it is an alignment. For the
    first j of `true_s`, `best[j]` holds the number of pairs, the negative of their summed gaps,
    and the pairs as a chain from the last.
    """
    best: list[tuple[int, float, Any]] = [(0, 0.0, None)]
    for one, time_s in enumerate(counted_s):
        first = bisect_left(true_s, time_s - _REACH_S)
        end = bisect_right(true_s, time_s + _REACH_S)
        best += [best[-1]] * (end + 1 - len(best))
        for other, (pairs, nearness, chain) in enumerate(best[first:end], first):
            longer = pairs + 1, nearness - abs(time_s - true_s[other]), (one, other, chain)
            best[other + 1] = max(best[other + 1], best[other], longer, key=lambda each: each[:2])
    chain = best[-1][2]
    while chain:
        one, other, chain = chain
        yield one, other
