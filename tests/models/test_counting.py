import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount_models.gnanet.counting import likely_count, likely_heads
from headcount_models.gnanet.peaks import Peaks

thresholds = st.floats(0.05, 0.95)


def peaks_of(scores, merged=0.0):
    count = len(scores)
    return Peaks(np.zeros((count, 2)), np.array(scores), np.ones(count), np.zeros(count) + merged)


any_peaks = st.builds(peaks_of, st.lists(st.floats(0, 1), max_size=30), st.floats(0, 4))


@pytest.mark.parametrize(
    ("scores", "count"),
    [
        ([], 0),
        ([0.49], 0),
        ([0.51], 1),
        ([0.49, 0.49], 1),
        ([0.51, 0.51], 1),
        ([0.75] * 100, 100),
        ([0.25] * 100, 0),
    ],
)
def test_doubtful_peaks_count_in_part(scores, count):
    assert likely_count(peaks_of(scores), 0.5) == count


def test_weak_peaks_stand_for_the_heads_that_merged_into_strong_ones():
    crush = peaks_of([0.9, 0.8, 0.2, 0.1], [0.6, 0.4, 3, 3])
    assert likely_heads(crush, 0.5).score.tolist() == [0.9, 0.8, 0.2]


@given(any_peaks, thresholds)
def test_every_counted_head_has_a_place(peaks, threshold):
    assert len(likely_heads(peaks, threshold)) == likely_count(peaks, threshold) <= len(peaks)


@given(any_peaks, thresholds, thresholds)
def test_a_higher_threshold_never_counts_more(peaks, one, other):
    assert likely_count(peaks, max(one, other)) <= likely_count(peaks, min(one, other))


@pytest.mark.parametrize(("sure", "more"), [(0, 0), (1, 0), (10, 3), (100, 6), (300, 6)])
def test_doubtful_peaks_count_only_among_people(sure, more):
    peaks = peaks_of([1.0] * sure + [0.55] * 10)
    assert likely_count(peaks, 0.8, 0.3) - sure == more


def test_among_people_the_count_outlasts_a_fall_in_all_scores():
    scores = np.array([0.97] * 100 + [0.7] * 24 + [0.4] * 16)
    odds = scores / (1 - scores) / 2
    clear, dim = peaks_of(scores), peaks_of(odds / (1 + odds))
    eased, plain = (
        likely_count(clear, *cut) - likely_count(dim, *cut) for cut in [(0.8, 0.3), (0.65, 0)]
    )
    assert 0 < eased < plain
