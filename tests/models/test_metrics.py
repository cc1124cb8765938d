import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from headcount_models.metrics.keypoints import KeypointScore
from headcount_models.metrics.points import Score, head_in_box, within_radius

NONE = np.zeros((0, 2))


def test_scores_use_the_best_one_to_one_matching():
    predicted, labelled = np.array([(4, 0), (-5, 0), (90, 0)]), np.array([(0, 0), (10, 0)])
    score = Score().add(within_radius(predicted, labelled, 8))
    score = score.add(within_radius(NONE, predicted, 8))
    assert (score.matched, score.mae, score.rmse) == (2, 2, np.sqrt(5))
    assert (score.precision, score.recall, score.f1) == (2 / 3, 2 / 5, 0.5)


@given(st.integers(0, 12), st.integers(0, 12), st.integers(0, 999))
def test_matching_agrees_with_a_dense_solver(predictions, labels, seed):
    rng = np.random.default_rng(seed)
    predicted, labelled = rng.uniform(0, 30, (predictions, 2)), rng.uniform(0, 30, (labels, 2))
    radius = rng.uniform(3, 12, labels)
    near = cdist(predicted, labelled) <= radius
    expected = near[linear_sum_assignment(near, maximize=True)].sum()
    assert Score().add(within_radius(predicted, labelled, radius)).matched == expected


def test_the_head_in_box_rule():
    points = np.array([(20, 91), (20, 89), (20, 129), (20, 131), (9, 100), (31, 100)])
    allowed = head_in_box(points, np.array([(10, 100, 20, 100)]))
    assert allowed.toarray().ravel().tolist() == [True, False, True, False, False, False]


def keypoints(predicted, scores, labelled):
    score = KeypointScore()
    score.add(
        np.reshape(predicted, (-1, 2)), np.array(scores, float), np.reshape(labelled, (-1, 2))
    )
    return score.figures()


def test_a_point_4_px_off_passes_half_the_thresholds_of_sigma_5():
    # exp(-16 / 50) is 0.726, which is over 0.5, 0.55, 0.6, 0.65 and 0.7.
    figures = keypoints([(4, 0)], [1], [(0, 0)])
    assert figures[5] == {"ap": 0.5, "ap50": 1, "ap75": 0, "ar": 0.5, "ar50": 1, "ar75": 0}
    assert figures[20]["ap"] == 1


def test_a_false_point_costs_precision_only_if_it_outranks_a_true_one():
    points, labels = [(0, 0), (0, 1), (500, 0)], [(0, 0), (500, 0)]
    assert keypoints(points, [0.9, 0.1, 0.5], labels)[5]["ap50"] == 1
    figures = keypoints(points, [0.9, 0.7, 0.5], labels)[5]
    assert (figures["ap50"], figures["ar50"]) == pytest.approx(((51 + 50 * 2 / 3) / 101, 1))


def test_nothing_predicted_scores_0_and_nothing_labelled_has_no_score():
    assert set(keypoints([], [], [(0, 0)])[40].values()) == {0}
    assert keypoints([(0, 0)], [1], []) == {}
