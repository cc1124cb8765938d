from contextlib import closing

import pytest

from headcount.runtime.errors import UnavailableError
from headcount.runtime.supervisor import Supervisor
from headcount.store.protocols import StoreError
from tests.rig.site import SetClock
from tests.rig.waiting import eventually


def problem(supervisor, **which):
    try:
        supervisor.check(**which)
    except UnavailableError as error:
        return str(error)
    return None


def test_a_step_that_fails_is_logged_once_counted_and_tried_again(caplog):
    outcomes = [1, 0, 0]
    with closing(Supervisor()) as supervisor:
        task = supervisor.repeat("sums", 0.01, lambda: outcomes and 1 / outcomes.pop())
        eventually(lambda: not outcomes and not task.failing)
    assert (task.failures, caplog.text.count("sums: failed with ZeroDivisionError")) == (2, 1)


@pytest.mark.parametrize(
    ("error", "cause", "restart_helps"),
    [(KeyError("x"), "failed with KeyError", True), (StoreError("disk full"), "disk full", False)],
)
def test_only_a_failure_that_lasts_fails_a_probe(error, cause, restart_helps):
    supervisor = Supervisor((clock := SetClock()).steady_s)
    task = supervisor.task("store")
    for _ in range(3):
        assert problem(supervisor, for_restart=False) is None
        task.failed(error)
        clock.wait(3)
    assert problem(supervisor, for_restart=False) == f"store: {cause}"
    assert bool(problem(supervisor, for_restart=True)) == restart_helps
    task.succeeded()
    assert problem(supervisor, for_restart=False) is None


def test_a_step_that_hangs_asks_for_a_restart():
    supervisor = Supervisor((clock := SetClock()).steady_s)
    with supervisor.task("inference").running():
        clock.wait(1000)
        assert problem(supervisor, for_restart=True) == "inference: hangs"
    assert problem(supervisor, for_restart=True) is None
