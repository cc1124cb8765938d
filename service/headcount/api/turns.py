"""Makes queries of stored data take turns, as they compete with cameras for the interpreter."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import Depends, HTTPException, Request

_PATIENCE_S = 10.0
# Beyond its first moments, each second of a query is followed by this many seconds of none.
_FREE_S, _REST_SHARE = 0.1, 2.0


class Turns:
    def __init__(self) -> None:
        self.patience_s, self._lock = _PATIENCE_S, asyncio.Lock()

    async def take(self) -> None:
        try:
            async with asyncio.timeout(self.patience_s):
                await self._lock.acquire()
        except TimeoutError:
            busy = "other queries of history are running; try again"
            raise HTTPException(429, busy, {"Retry-After": f"{_PATIENCE_S:.0f}"}) from None

    def end(self, took_s: float) -> None:
        rest_s = min(_REST_SHARE * max(took_s - _FREE_S, 0), _PATIENCE_S / 2)
        asyncio.get_running_loop().call_later(rest_s, self._lock.release)


async def _turn(request: Request) -> AsyncIterator[None]:
    turns: Turns = request.app.state.turns
    await turns.take()
    started_s = time.monotonic()
    try:
        yield
    finally:
        turns.end(time.monotonic() - started_s)


# A router's dependency. The turn ends before the reply is sent, so a slow client holds up nobody.
IN_TURN = Depends(_turn, scope="function")
