"""Refuses a body that is too large or stalls, and too many uploads or streams at once."""

import asyncio
import re
from collections import Counter

from anyio import BrokenResourceError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headcount.api.locate import PATH as UPLOAD_PATH

_MAX_JSON_MB = 1
_MAX_SALES_MB = 128
_SALES_PATH = re.compile("/v1/areas/[^/]+/sales")
_MAX_UPLOADS = 16
_SILENCE_S = 30.0


class BodyLimit:
    """ASGI middleware. Starlette's own gives a reply that names neither the field nor the limit."""

    def __init__(self, app: ASGIApp, upload_mb: int) -> None:
        self._app, self._upload_mb = app, upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = scope["path"] == UPLOAD_PATH
        field, limit_mb = ("file", self._upload_mb) if is_upload else ("body", _MAX_JSON_MB)
        if _SALES_PATH.fullmatch(scope["path"]):
            field, limit_mb = "file", _MAX_SALES_MB
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0
        # Once the body is whole, a route may wait as long as it likes for its client to leave.
        patience_s: float | None = _SILENCE_S

        async def limited() -> Message:
            nonlocal received, patience_s
            if declared <= limit_mb << 20:
                try:
                    async with asyncio.timeout(patience_s):
                        message = await receive()
                except TimeoutError:
                    stalled = f"{field}: nothing of it came for {_SILENCE_S:g} s"
                    raise HTTPException(408, stalled, {"Connection": "close"}) from None
                patience_s = _SILENCE_S if message.get("more_body") else None
                received += len(message.get("body", b""))
                if received <= limit_mb << 20:
                    return message
            raise HTTPException(413, f"{field}: is over the size limit of {limit_mb} MB")

        return await self._app(scope, limited, send)


class AtOnce:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, streams: int) -> None:
        self._app, self._most = app, {"uploads": _MAX_UPLOADS, "streams": streams}
        self._open: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match scope.get("path", "").split("/"):
            case ["", "v1", "locate"] | ["", "v1", "areas", _, "sales"]:
                kind = "uploads"
            case ["", "v1", "cameras", _, "stream"]:
                kind = "streams"
            case _:
                return await self._app(scope, receive, send)
        if self._open[kind] >= self._most[kind]:
            detail = f"at most {self._most[kind]} {kind} may be open at once"
            refusal = JSONResponse({"detail": detail}, 429, {"Retry-After": "1"})
            return await refusal(scope, receive, send)
        self._open[kind] += 1
        try:
            await self._app(scope, receive, send)
        except* BrokenResourceError:
            # FastAPI raises this when the client of a stream leaves with events unread.
            pass
        finally:
            self._open[kind] -= 1
        return None
