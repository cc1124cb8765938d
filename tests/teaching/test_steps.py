import pytest

from headcount.teaching.fine_tuning import in_time


@pytest.mark.parametrize(("step_s", "steps"), [(0.01, 1200), (0.5, 400), (5.0, 200)])
def test_a_run_takes_the_steps_that_fit_its_time_within_limits(step_s, steps):
    done = 0
    steps_in_all = in_time(lambda: done * step_s)
    done = 1
    while done < steps_in_all(done):
        done += 1
    assert done == steps
