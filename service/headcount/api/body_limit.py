"""Refuses a request body that is too large, before or while it is read."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_MB = 64
_MAX_JSON_MB = 1


class BodyLimit:
    """ASGI middleware. Starlette's own gives a reply that names neither the field nor the limit."""

    def __init__(self, app: ASGIApp, upload_path: str) -> None:
        self._app, self._upload_path = app, upload_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = scope["path"] == self._upload_path
        field, limit_mb = ("file", MAX_UPLOAD_MB) if is_upload else ("body", _MAX_JSON_MB)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def limited() -> Message:
            nonlocal received
            if declared <= limit_mb << 20:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit_mb << 20:
                    return message
            raise HTTPException(413, f"{field}: is over the size limit of {limit_mb} MB")

        return await self._app(scope, limited, send)
