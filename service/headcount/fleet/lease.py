"""The right to a camera, a group or the monitor, for as long as it is renewed."""

import secrets
from contextlib import suppress

from redis.exceptions import LockError

from headcount.store.redis.client import Client
from headcount.store.redis.writes import Fence

LEASE_S = 8


class Lease:
    """A lock that expires, and a key that names its last holder and does not.

    Attributes:
        held: Passes while the lock is this lease's.
        unbroken: Passes until somebody else takes the lock, also if it has expired.
    """

    def __init__(self, client: Client, *name: str) -> None:
        self._client, self._token = client, secrets.token_hex(12)
        lock, self._holder = client.key("lease", *name), client.key("holder", *name)
        self._lock = client.redis.lock(lock, LEASE_S, blocking=False, thread_local=False)
        self._locked = Fence(self._token, (lock,))
        self.held = Fence(self._token, (lock, self._holder))
        self.unbroken = self.held.unbroken

    def take(self) -> bool:
        with self._client.explaining():
            taken = self._lock.acquire(token=self._token)
        return taken and self._client.write([("SET", self._holder, self._token)], self._locked)

    def renew(self) -> bool:
        """One that ran out, as in an outage of Redis, goes on if nobody took it meanwhile."""
        with self._client.explaining():
            try:
                self._lock.reacquire()
            except LockError:
                if not self._client.write([], self.unbroken):
                    return False
                self._lock.acquire(token=self._token)
        return self._client.write([], self.held)

    def release(self) -> None:
        self._client.write([("DEL", self._holder)], self.unbroken)
        with self._client.explaining(), suppress(LockError):
            self._lock.release()
