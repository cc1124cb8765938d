import asyncio

import pytest

from headcount.access.throttle import BusyError, Throttle
from tests.rig.site import SetClock, Site
from tests.rig.users import add_user, sign_in, signed_in, visitor


class Waited(SetClock):
    async def sleep(self, seconds):
        self.wait(seconds)
        await asyncio.sleep(0)


@pytest.fixture
def clock():
    return Waited()


@pytest.fixture
def throttle(clock):
    return Throttle(clock.steady_s, clock.sleep)


async def wrong():
    return False


@pytest.mark.parametrize(
    ("name", "address"),
    [("anna", "10.0.0.1"), ("anna", "10.0.0.{}"), ("user{}", "10.0.0.1"), ("user{}", "fd00::{}")],
)
def test_guesses_at_one_name_or_from_one_machine_slow_down(throttle, clock, name, address):
    async def guess():
        for n in range(100):
            await throttle.attempt(name.format(n), address.format(n), wrong, is_known=False)

    asyncio.run(guess())
    assert 90 * 8 < clock.run_s < 100 * 8


def test_a_flood_is_refused_and_a_known_browser_passes_it(throttle):
    async def right():
        return True

    async def flood():
        guesses = [throttle.attempt("anna", "10.0.0.1", wrong, is_known=False) for _ in range(50)]
        own = throttle.attempt("anna", "10.0.0.1", right, is_known=True)
        return await asyncio.gather(*guesses, own, return_exceptions=True)

    *guesses, own = asyncio.run(flood())
    assert sum(isinstance(each, BusyError) for each in guesses) == 42
    assert own is True


def test_a_strangers_guesses_lock_nobody_out(tmp_path, model, throttle, clock):
    with Site(tmp_path).running(model, token="all") as service:
        service.http.app.state.throttle = throttle
        add_user(service, "anna")
        (desk := signed_in(service, "anna")).delete("/v1/session")
        with visitor(service) as stranger:
            assert {sign_in(stranger, "anna", f"guess {n}").status_code for n in range(20)} == {401}
        waited_s = clock.run_s
        assert waited_s > 100
        assert sign_in(desk, "anna").is_success
        assert clock.run_s == waited_s
        assert sign_in(visitor(service), "anna").is_success
        assert clock.run_s == waited_s + 8
