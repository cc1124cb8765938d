"""Reads from a request who makes it."""

import base64
import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.types import Scope

from headcount.access import vouchers
from headcount.access.accounts import KEY_PREFIX, Accounts
from headcount.access.roles import LOCAL, Caller
from headcount.runtime.process import Process
from headcount.settings.server import ServerSettings, is_loopback

_TOKEN = Caller("HEADCOUNT_TOKEN", "token", "admin")
_READ_TOKEN = Caller("HEADCOUNT_READ_TOKEN", "token", "figures")


class Credentials:
    """What one request offers. `caller` may be asked again, to notice that they were withdrawn.

    Attributes:
        is_deliberate: Whether they hold a bearer's secret. A browser sends all others by itself.
        named: The user whom a listed proxy names.
        from_console: Whether the console asks, which has a form in place of the browser's own box.
    """

    def __init__(self, scope: Scope, process: Process, settings: ServerSettings) -> None:
        self._settings, self._accounts = settings, process.part(Accounts)
        headers = self.headers = Headers(scope=scope)
        word, _, rest = headers.get("authorization", "").partition(" ")
        scheme, self._secret = word.lower(), rest.strip()
        self.from_console = headers.get("x-requested-with") == "headcount-console"
        self._is_bearer = scheme == "bearer"
        if not self._is_bearer:
            is_basic = scheme == "basic" and not self.from_console
            self._secret = _basic_password(self._secret) if is_basic else ""
        self._session = cookie_parser(headers.get("cookie", "")).get(cookie_name(headers))
        names = headers.getlist(settings.user_header) if settings.user_header else []
        is_listed = len(names) == 1 and _is_proxy(scope["peer"], settings)
        self.named = names[0].encode("latin-1").decode(errors="replace") if is_listed else None
        self.vouched: Caller | None = None
        voucher = headers.get(vouchers.HEADER)
        if voucher and settings.role == "worker" and self._knows_token():
            target = scope["raw_path"] + b"?" + scope["query_string"]
            self.vouched = process.part(vouchers.Vouchers).redeem(voucher, scope["method"], target)

    @property
    def is_deliberate(self) -> bool:
        return self._is_bearer and bool(self._of_secret())

    @property
    def may_be_new(self) -> bool:
        """Whether another process may just have stored what they name."""
        return bool(self._session or self.named or self._secret.startswith(KEY_PREFIX))

    @property
    def may_be_user(self) -> bool:
        return self._accounts.has_users

    @property
    def is_open(self) -> bool:
        """Whether nobody has to sign in."""
        settings = self._settings
        guarded = settings.token or settings.user_header or self._accounts.has_users
        return not guarded and is_loopback(settings.host)

    def caller(self) -> Caller | None:
        if found := self.vouched or self._of_secret():
            return found
        if self.named:
            return self._accounts.of_name(self.named)
        found = self._accounts.of_session(self._session) if self._session else None
        return found or (LOCAL if self.is_open else None)

    def _of_secret(self) -> Caller | None:
        if self._is(self._settings.token):
            return _TOKEN
        if self._is(self._settings.read_token):
            return _READ_TOKEN
        return self._accounts.of_key(self._secret)

    def _knows_token(self) -> bool:
        return not self._settings.token or self._is(self._settings.token)

    def _is(self, token: str | None) -> bool:
        offered = self._secret.encode("latin-1")
        return token is not None and secrets.compare_digest(offered, token.encode())


def cookie_name(headers: Headers, purpose: str = "session") -> str:
    """Browsers share cookies between ports, so each service needs a name of its own."""
    port = headers.get("host", "").rpartition(":")[2]
    return f"headcount-{purpose}" + (f"-{port}" if port.isascii() and port.isdigit() else "")


def hostname(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_proxy(peer: str, settings: ServerSettings) -> bool:
    try:
        return any(ip_address(peer) in network for network in settings.trusted_proxies)
    except ValueError:
        return False


def _basic_password(credential: str) -> str:
    try:
        return base64.b64decode(credential).partition(b":")[2].decode("latin-1")
    except ValueError:
        return ""
