"""The right to a camera, a group or the watch over alerts, for as long as it is renewed."""

import secrets
from contextlib import suppress

from redis.exceptions import LockError

from headcount.fleet.link import Link
from headcount.outputs.redis_client import explaining_redis
from headcount.outputs.redis_writes import Fence

LEASE_S = 8


class Lease:
    """A lock that expires, and a key that names its last holder and does not.

    Attributes:
        held: Passes while the lock is this lease's.
        unbroken: Passes until somebody else takes the lock, also if it has expired.
    """

    def __init__(self, link: Link, *name: str) -> None:
        self._link, self._token = link, secrets.token_hex(12)
        lock, self._holder = link.key("lease", *name), link.key("holder", *name)
        self._lock = link.client.lock(lock, LEASE_S, blocking=False, thread_local=False)
        self._locked = Fence(self._token, (lock,))
        self.held = Fence(self._token, (lock, self._holder))
        self.unbroken = Fence(self._token, (self._holder,))

    def take(self) -> bool:
        with explaining_redis():
            taken = self._lock.acquire(token=self._token)
        return taken and self._link.write([("SET", self._holder, self._token)], self._locked)

    def renew(self) -> bool:
        """One that ran out, as in an outage of Redis, goes on if nobody took it meanwhile."""
        with explaining_redis():
            try:
                self._lock.reacquire()
            except LockError:
                if not self._link.write([], self.unbroken):
                    return False
                self._lock.acquire(token=self._token)
        return self._link.write([], self.held)

    def release(self) -> None:
        self._link.write([("DEL", self._holder)], self.unbroken)
        with explaining_redis(), suppress(LockError):
            self._lock.release()
