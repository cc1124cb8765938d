import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.history.stays import STAY, Stay, dwell_s, merged


@given(st.lists(st.lists(st.floats(0.3, 50_000), max_size=80), min_size=1, max_size=4))
def test_the_mean_is_exact_and_percentiles_are_within_two_percent(periods):
    records = [(at, *each) for at, one in enumerate(periods) for each in merged(map(Stay, one))]
    figures = dwell_s(np.array(records[::-1], STAY), len(periods))
    for lengths_s, (mean_s, *percentiles_s) in zip(periods, figures.T, strict=True):
        if lengths_s:
            assert mean_s == pytest.approx(np.mean(lengths_s), rel=1e-6)
            assert percentiles_s == pytest.approx(np.percentile(lengths_s, [50, 90]), rel=0.02)
        else:
            assert np.isnan([mean_s, *percentiles_s]).all()


def test_any_number_of_visits_takes_bounded_room():
    stays = merged(map(Stay, np.geomspace(1, 86_400, 20_000)))
    assert (len(stays) < 600, sum(each.visits for each in stays)) == (True, 20_000)
