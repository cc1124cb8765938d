"""The leader: the one worker that runs the monitor and the expiry of history for the fleet."""

import time
from collections.abc import Callable

from headcount.fleet.lease import Lease
from headcount.runtime.expiry import Expiry
from headcount.runtime.monitor import Monitor
from headcount.store.redis.store import RedisStore

HISTORY_EVERY_S = 5.0


class Leader:
    """Every worker has one. It does nothing until it gets the lease."""

    def __init__(
        self, store: RedisStore, monitor_of: Callable[[RedisStore], Monitor], expiry: Expiry
    ) -> None:
        self._store, self._monitor_of, self._expiry = store, monitor_of, expiry
        self._held: tuple[Lease, Monitor, RedisStore] | None = None
        self._history_due_s = 0.0

    def check(self) -> None:
        if not (self._held and self._held[0].renew()):
            self._held, lease = None, Lease(self._store.client, "watch")
            if not lease.take():
                return
            fenced = self._store.behind(lease.held)
            self._held = lease, self._monitor_of(fenced), fenced
        self._held[1].check()
        if time.monotonic() >= self._history_due_s:
            self._held[2].flush()
            self._history_due_s = time.monotonic() + HISTORY_EVERY_S

    def expire(self) -> None:
        if held := self._held:
            self._expiry.run_due(held[2].history.rows)

    def release(self) -> None:
        if self._held:
            self._held[2].flush()
            self._held[0].release()
