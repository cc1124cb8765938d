"""Writes to Redis from a thread of its own, so that a slow Redis holds up no camera."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from headcount.events import Event
from headcount.store.protocols import Publish, Repeat, StoreError, UnreachableError
from headcount.store.redis.client import Client
from headcount.store.redis.connecting import TIMEOUT_S
from headcount.store.redis.writes import Command, Fence, Write

_log = logging.getLogger(__name__)

_MAX_WAITING = _MAX_HELD_BACK = 1000
_POLL_S = 0.2
_Call = Callable[[], None]
_Queued = tuple[Write, _Call | None, _Call | None]


class HeldBack:
    """One camera's crossings, until a write behind its fence shows that they are in its totals."""

    def __init__(self) -> None:
        self._waiting = deque[tuple[int, Sequence[Event], Publish]](maxlen=_MAX_HELD_BACK)
        self._added = 0

    def add(self, crossings: Sequence[Event], publish: Publish) -> None:
        self._added += 1
        self._waiting.append((self._added, crossings, publish))

    def releaser(self) -> _Call | None:
        """Give what publishes those that wait now, if any do."""
        return partial(self._release, self._added) if self._waiting else None

    def _release(self, last: int) -> None:
        while self._waiting and self._waiting[0][0] <= last:
            _, crossings, publish = self._waiting.popleft()
            publish(crossings)


class Publisher:
    """What cannot be written is `dropped`. `up` tells whether the last write was made."""

    def __init__(self, client: Client) -> None:
        self._client, self._waiting = client, list[_Queued]()
        self._changed, self._sending = threading.Condition(), False
        self.dropped = 0
        self.up: bool | None = None

    def start(self, repeat: Repeat) -> None:
        self.submit([("PING",)])
        repeat("redis", 0, self._step)

    def submit(
        self,
        commands: Sequence[Command],
        fence: Fence | None = None,
        on_written: _Call | None = None,
        first: _Call | None = None,
    ) -> None:
        """`first` makes an earlier write. `on_written` is called only if both are taken."""
        with self._changed:
            if len(self._waiting) < _MAX_WAITING:
                self._waiting.append(((commands, fence), on_written, first))
                self._changed.notify_all()
            else:
                self.dropped += 1

    def drain(self) -> None:
        """Wait until all that was submitted has been tried."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._sending), TIMEOUT_S)

    def _step(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, _POLL_S):
                return
            writes, self._waiting, self._sending = self._waiting, [], True
        try:
            self._send(writes)
        except StoreError as error:
            self.dropped += len(writes)
            if self.up is not False:
                _log.warning("cannot write to Redis: %s; counting goes on", error)
            self.up = False
        finally:
            with self._changed:
                self._sending = False
                self._changed.notify_all()

    def _send(self, writes: Sequence[_Queued]) -> None:
        refused = _refused({first for *_, first in writes if first})
        replies = iter(self._client.send([write for write, *_ in writes]))
        if not self.up:
            _log.info("publishing to Redis")
        self.up = True
        for (commands, fence), on_written, first in writes:
            # A fenced write has one reply, which tells whether it passed.
            own = list(islice(replies, 1 if fence else len(commands)))
            if on_written and first not in refused and (own[0] or not fence):
                on_written()


def _refused(writes: Iterable[_Call]) -> set[_Call]:
    """One camera's refusal holds up no other. Its worker's round tries again, and reports it."""
    refused = set()
    for write in writes:
        try:
            write()
        except UnreachableError:
            raise
        except StoreError:
            refused.add(write)
    return refused
