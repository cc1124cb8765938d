"""Who may call the service: roles, and the rules for Host and Origin."""

import asyncio
from collections.abc import Callable, Sequence

import anyio
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from headcount.access.accounts import Accounts
from headcount.access.roles import Caller
from headcount.api import console
from headcount.api.credentials import Credentials, hostname
from headcount.api.roles import Rule, Rules
from headcount.runtime.process import Process
from headcount.settings.server import ServerSettings, is_loopback
from headcount.store.protocols import StoreError

_RECHECK_S = 0.25


class AccessRules:
    """ASGI middleware. It runs before a body is read, so a stranger cannot upload a file."""

    def __init__(
        self, app: ASGIApp, routes: Sequence[BaseRoute], process: Process, settings: ServerSettings
    ) -> None:
        self._app, self._rules = app, Rules(routes)
        self._process, self._settings, self._accounts = process, settings, process.part(Accounts)
        # Strangers can cause a refresh, so it must not use up the routes' threads.
        self._refreshes = anyio.CapacityLimiter(4)
        proxies = ["127.0.0.1", *map(str, settings.trusted_proxies)]
        self._as_forwarded: ASGIApp = ProxyHeadersMiddleware(self._guarded, proxies)  # type: ignore[arg-type,assignment]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # `client` is about to become the address that a proxy reports.
        scope["peer"] = (scope.get("client") or [""])[0]
        return await self._as_forwarded(scope, receive, send)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The console's files hold no data, and its page is what asks for a password.
        is_file = scope["path"] in console.FILES
        rule = Rule("anyone", False) if is_file else self._rules.of(scope["method"], scope["path"])
        offered = Credentials(scope, self._process, self._settings)
        try:
            caller = await self._identified(offered, rule)
        except StoreError as error:
            refusal = JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})
            return await refusal(scope, receive, send)
        if refused := _refusal(scope["method"], offered, caller, rule):
            return await refused(scope, receive, send)
        # What an API process passes on, it lists itself.
        scope["caller"], scope["rule"] = caller, Rule(listed=False) if offered.vouched else rule
        if not caller or caller.kind == "token":
            return await self._app(scope, receive, send)
        return await _while(lambda: _may(offered.caller(), rule), self._app, scope, receive, send)

    async def _identified(self, offered: Credentials, rule: Rule) -> Caller | None:
        caller = offered.caller()
        unsure = offered.is_open and not self._accounts.is_loaded and not offered.vouched
        if rule.role != "anyone" and (unsure or (not caller and offered.may_be_new)):
            try:
                await anyio.to_thread.run_sync(self._accounts.refresh, limiter=self._refreshes)
            except StoreError:
                # Figures come from that store, so they can tell only that it is down.
                if not (unsure and rule.role == "figures"):
                    raise
            return offered.caller()
        return caller


def _may(caller: Caller | None, rule: Rule) -> bool:
    return rule.role == "anyone" or (caller is not None and caller.may(rule.role))


def _refusal(
    method: str, offered: Credentials, caller: Caller | None, rule: Rule
) -> JSONResponse | None:
    headers = offered.headers
    # A web page can point a name of its own at this machine, but must then send that name.
    if offered.is_open and not is_loopback(hostname(headers)):
        return _refuse(403, "Host: without a token or a user, only a loopback name is accepted")
    if not _may(caller, rule):
        if caller:
            return _refuse(403, f"Authorization: this needs the role {rule.role}")
        if offered.named:
            return _refuse(403, "Authorization: the proxy names someone who is not a user here")
        return _challenge(offered)
    is_public = rule.role == "anyone" and method == "GET" and not offered.is_open
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    if is_foreign and not (is_public or offered.is_deliberate):
        return _refuse(403, "Origin: requests from other sites are refused")
    return None


async def _while(
    allowed: Callable[[], bool], app: ASGIApp, scope: Scope, receive: Receive, send: Send
) -> None:
    """Run a request. If its reply is a stream, end that once it is no longer allowed."""
    timer: asyncio.TimerHandle | None = None

    def recheck() -> None:
        nonlocal timer
        timer = asyncio.get_running_loop().call_later(_RECHECK_S, recheck)
        if not allowed():
            running.cancel()

    async def watching(message: Message) -> None:
        await send(message)
        if message["type"] == "http.response.start":
            kind = Headers(raw=message["headers"]).get("content-type", "")
            if kind.startswith("text/event-stream"):
                recheck()

    try:
        with anyio.CancelScope() as running:
            await app(scope, receive, watching)
    finally:
        if timer:
            timer.cancel()
    if running.cancelled_caught:
        await send({"type": "http.response.body"})


def _challenge(offered: Credentials) -> JSONResponse:
    refusal = _refuse(401, "Authorization: sign in, or send a key or the token as `Bearer KEY`")
    refusal.headers.append("WWW-Authenticate", "Bearer")
    refusal.headers["X-Headcount-Sign-In"] = "password" if offered.may_be_user else "token"
    # Basic, with a key as the password, is what lets a browser ask for one.
    if not offered.from_console:
        refusal.headers.append("WWW-Authenticate", 'Basic realm="headcount"')
    return refusal


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
