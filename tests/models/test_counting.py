import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount_models.gnanet.counting import likely_count, lowest_score

scores = st.lists(st.floats(0, 1), max_size=30).map(np.array)
thresholds = st.floats(0.05, 0.95)


@pytest.mark.parametrize(
    ("peaks", "count"),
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
def test_doubtful_peaks_count_in_part(peaks, count):
    assert likely_count(np.array(peaks), 0.5) == count


@given(scores, thresholds)
def test_peaks_under_the_lowest_score_change_nothing(peaks, threshold):
    kept = peaks[peaks >= lowest_score(threshold)]
    assert likely_count(peaks, threshold) == likely_count(kept, threshold) <= len(kept)


@given(scores, thresholds, thresholds)
def test_a_higher_threshold_never_counts_more(peaks, one, other):
    assert likely_count(peaks, max(one, other)) <= likely_count(peaks, min(one, other))
