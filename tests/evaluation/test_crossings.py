import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from headcount.evaluation.crossings import Crossing, counted_crossings, score_crossings


def test_a_crossing_pairs_only_with_its_own_line_and_direction_in_time():
    true = [Crossing(1, "a", "in"), Crossing(5, "a", "in"), Crossing(9, "a", "in")]
    counted = [Crossing(2.5, "a", "in"), Crossing(5, "a", "out"), Crossing(9, "b", "in")]
    score = score_crossings(counted, true)
    assert score.right == [(counted[0], true[0])]
    assert (score.false, score.missed, score.f1) == (counted[1:], true[1:], 1 / 3)


def test_nothing_against_nothing_has_no_score():
    assert score_crossings([], []).f1 is None


def test_where_people_cross_close_together_the_wrong_one_is_named():
    counted = [Crossing(t, "a", "in") for t in (4.0, 5.1)]
    assert score_crossings(counted, [Crossing(5.0, "a", "in")]).false == counted[:1]


def test_as_many_pairs_are_made_as_can_be_and_of_those_the_nearest():
    rng = np.random.default_rng(0)
    for _ in range(200):
        counted, true = (rng.uniform(0, 20, rng.integers(1, 12)) for _ in range(2))
        near = csr_array(np.abs(counted[:, None] - true) <= 1.5)
        score = score_crossings(*([Crossing(t, "a", "in") for t in ts] for ts in (counted, true)))
        assert len(score.right) == (maximum_bipartite_matching(near) >= 0).sum()
        assert len(score.right) + len(score.false) == len(counted)
        assert len(score.right) + len(score.missed) == len(true)
        costs = np.where(near.toarray(), np.abs(counted[:, None] - true), 1000)
        least_s = costs[linear_sum_assignment(costs)].sum() % 1000
        assert sum(abs(a.time_s - b.time_s) for a, b in score.right) == pytest.approx(least_s)


def test_two_people_in_one_frame_are_two_crossings():
    results = [
        {"pts": pts, "lines": {"door": {"in": went_in, "out": out}}}
        for pts, went_in, out in [(0.0, 0, 0), (0.2, 2, 0), (0.4, 2, 1)]
    ]
    assert counted_crossings(results) == [(0.2, "door", "in")] * 2 + [(0.4, "door", "out")]


def test_a_doubtful_crossing_may_be_counted_and_need_not_be():
    counted, true, doubtful = (
        [Crossing(t, "a", "in") for t in ts] for ts in ([2, 4], [3, 20], [1, 4.2, 30])
    )
    score = score_crossings(counted, true, doubtful[::2])
    assert (len(score.right), score.false, score.missed) == (2, [], true[1:])
    assert score_crossings(counted[1:], true, doubtful).missed == true[1:]
