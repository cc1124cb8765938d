"""Who may call the service: token, Host and Origin rules."""

import base64
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from headcount.access.roles import LOCAL, Caller
from headcount.api import console
from headcount.api.roles import Rules
from headcount.settings.server import ServerSettings, is_loopback

# The console's files hold no data, and its page is what asks for the token.
_OPEN = {"/healthz", "/readyz", *console.FILES}


class AccessRules:
    """ASGI middleware. It runs before a body is read, so a stranger cannot upload one."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], settings: ServerSettings) -> None:
        self._app, self._rules = app, Rules(routes)
        self._token, self._read_token = settings.token, settings.read_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        word, _, rest = headers.get("authorization", "").partition(" ")
        scheme, credential = word.lower(), rest.strip().encode("latin-1")
        if self._token is None:
            scope["caller"] = LOCAL
            # A web page can point a name of its own at this machine, but must then send that name.
            if not is_loopback(_hostname(headers.get("host", ""))):
                return _refuse(403, "Host: without a token, only a loopback name is accepted")
        elif scope["path"] in _OPEN:
            return None
        else:
            offered = {"bearer": credential, "basic": _basic_password(credential)}.get(scheme, b"")
            if _matches(offered, self._token):
                caller = Caller("HEADCOUNT_TOKEN", "token", "admin")
            elif _matches(offered, self._read_token):
                caller = Caller("HEADCOUNT_READ_TOKEN", "token", "figures")
            else:
                return _challenge()
            role, scope["caller"] = self._rules.of(scope["method"], scope["path"]).role, caller
            if role != "anyone" and not caller.may(role):
                return _refuse(403, f"Authorization: this needs the role {role}")
            if scheme == "bearer":
                return None
        # A browser sends Basic credentials by itself, whichever page asks.
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2] != headers.get("host"):
            return _refuse(403, "Origin: requests from other sites are refused")
        return None


def _matches(offered: bytes, token: str | None) -> bool:
    return token is not None and secrets.compare_digest(offered, token.encode())


def _challenge() -> JSONResponse:
    refusal = _refuse(401, "Authorization: send the token as `Bearer TOKEN`")
    # Basic, with the token as the password, is what lets a browser ask for it.
    for challenge in ("Bearer", 'Basic realm="headcount"'):
        refusal.headers.append("WWW-Authenticate", challenge)
    return refusal


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _basic_password(credential: bytes) -> bytes:
    try:
        return base64.b64decode(credential).partition(b":")[2]
    except ValueError:
        return b""
