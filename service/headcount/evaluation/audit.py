"""Puts the score of counted crossings against a tally into figures."""

from collections.abc import Sequence
from typing import Any

from scipy.special import betaincinv

from headcount.evaluation.crossings import DIRECTIONS, Crossing, CrossingScore

FORMAT_VERSION = 1
_TAIL = 0.025


def audit_figures(score: CrossingScore, lines: Sequence[str]) -> dict[str, Any]:
    """Give the figures of all lines together, then those of each, then each disagreement."""
    return {
        **_figures(score),
        "lines": {line: _figures(_part_of(score, line=line)) for line in lines},
        "disagreements": [
            {"kind": kind, "pts": each.time_s, "line": each.line, "direction": each.direction}
            for each, kind in disagreements(score)
        ],
    }


def disagreements(score: CrossingScore) -> list[tuple[Crossing, str]]:
    kinds = {"false": score.false, "missed": score.missed}
    return sorted((each, kind) for kind, crossings in kinds.items() for each in crossings)


def f1_interval(right: int, wrong: int) -> tuple[float, float]:
    """Give the range in which the true F1 lies, with a confidence of 95%.

    If p is the share of right ones among all right, false and missed, F1 is 2p / (1 + p). The
    range of p is Clopper and Pearson's, which takes the crossings to be independent.
    """
    low = float(betaincinv(right, wrong + 1, _TAIL)) if right else 0.0
    high = float(betaincinv(right + 1, wrong, 1 - _TAIL)) if wrong else 1.0
    return round(2 * low / (1 + low), 3), round(2 * high / (1 + high), 3)


def _figures(score: CrossingScore) -> dict[str, Any]:
    right, false, missed = len(score.right), len(score.false), len(score.missed)
    return {
        "right": right,
        "false": false,
        "missed": missed,
        "f1": score.f1 and round(score.f1, 3),
        "f1_interval": f1_interval(right, false + missed),
        **{way: _totals(_part_of(score, direction=way)) for way in DIRECTIONS},
    }


def _totals(score: CrossingScore) -> dict[str, float | None]:
    tallied, counted = (len(score.right) + len(each) for each in (score.missed, score.false))
    return {
        "tallied": tallied,
        "counted": counted,
        "error": counted - tallied,
        "relative_error": round(counted / tallied - 1, 3) if tallied else None,
    }


def _part_of(score: CrossingScore, **wanted: str) -> CrossingScore:
    def fits(crossing: Crossing) -> bool:
        return wanted.items() <= crossing._asdict().items()

    right = [pair for pair in score.right if fits(pair[0])]
    return CrossingScore(right, list(filter(fits, score.false)), list(filter(fits, score.missed)))
