"""Slows the guessing of passwords. Failures delay later attempts, and lock no account."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from ipaddress import ip_network
from weakref import WeakValueDictionary

from cachetools import TTLCache

from headcount_models.errors import HeadcountError

_FREE_FAILURES = 3
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 8.0
_FORGET_S = 900.0
_MAX_REMEMBERED = 100_000
_MAX_IN_LANE, _MAX_STRANGERS = 8, 256


class BusyError(HeadcountError):
    pass


class _Lane:
    def __init__(self) -> None:
        self.lock, self.attempts = asyncio.Lock(), 0


class Throttle:
    """The attempts of one address take turns, and wait after failures of it or of the name.

    A browser in which the user has signed in before has a lane of its own, which no stranger can
    slow or fill. Strangers' hashes are computed one at a time, which bounds memory and CPU.
    """

    def __init__(
        self,
        steady_s: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._steady_s, self._sleep = steady_s, sleep
        # The number of failures, and the time of the last.
        self._failures: TTLCache[Hashable, tuple[int, float]]
        self._failures = TTLCache(_MAX_REMEMBERED, _FORGET_S, steady_s)
        self._lanes = WeakValueDictionary[Hashable, _Lane]()
        self._of_strangers, self._of_known = _Lane(), _Lane()

    async def attempt(
        self, name: str, address: str, check: Callable[[], Awaitable[bool]], *, is_known: bool
    ) -> bool:
        counted = [("known", name)] if is_known else [("from", _network(address)), ("as", name)]
        lane = self._lanes.setdefault(counted[0], _Lane())
        hashing = self._of_known if is_known else self._of_strangers
        if lane.attempts >= _MAX_IN_LANE or hashing.attempts >= _MAX_STRANGERS:
            raise BusyError("too many are signing in at once; try again")
        lane.attempts += 1
        hashing.attempts += 1
        try:
            async with lane.lock:
                await self._sleep(max(map(self._wait_s, counted)))
                async with hashing.lock:
                    if await check():
                        return True
                for each in counted:
                    self._failures[each] = self._failures.get(each, (0, 0))[0] + 1, self._steady_s()
                return False
        finally:
            lane.attempts -= 1
            hashing.attempts -= 1

    def _wait_s(self, counted: Hashable) -> float:
        failures, last_s = self._failures.get(counted, (0, 0.0))
        if failures < _FREE_FAILURES:
            return 0.0
        wait_s = min(_FIRST_WAIT_S * (1 << min(failures - _FREE_FAILURES, 10)), _LONGEST_WAIT_S)
        return max(last_s + wait_s - self._steady_s(), 0.0)


def _network(address: str) -> str:
    """One machine commonly has a whole /64 of IPv6 addresses."""
    try:
        return str(ip_network(f"{address}/64", strict=False)) if ":" in address else address
    except ValueError:
        return address
