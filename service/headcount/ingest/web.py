"""Asks a camera's web server for a URL.

FFmpeg's own client encodes a query anew, answers only MD5 digests, and does not check the
certificates of HLS segments.
"""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http.cookiejar import CookieJar
from string import punctuation
from urllib.parse import SplitResult, quote, urljoin

import httpx

from headcount.http_client import FAILURES, HEADERS, system_error
from headcount.ingest import causes
from headcount.ingest.certificates import tls_cause, tls_context
from headcount.ingest.proxy import proxy_for, through
from headcount.settings.addresses import login_of, split_url
from headcount.settings.camera import SourceSettings
from headcount.settings.onvif import OnvifDevice
from headcount_models.errors import HeadcountError

_MAX_REDIRECTS = 8


class WebClient:
    """Keeps one camera's connections, cookies and login. The login goes to its host alone."""

    def __init__(self, url: str, settings: SourceSettings | OnvifDevice) -> None:
        self._host = split_url(url).hostname
        self._login = login_of(url, settings.username, settings.password)
        self._auth: httpx.Auth | None = None
        self._tls, self._cookies = tls_context(verify=settings.tls_verify), CookieJar()
        self._clients: dict[str | None, httpx.Client] = {}
        self._proxy: str | None = None

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def get(self, url: str, byte_range: str | None = None) -> tuple[str, httpx.Response]:
        """Follow redirects. Give the last URL, and its reply with the body still to be read."""
        headers = {"Range": f"bytes={byte_range}"} if byte_range else {}
        with self.explaining():
            for _ in range(_MAX_REDIRECTS):
                reply = self._ask(_web_address(url), headers)
                if reply.is_success:
                    return url, reply
                reply.close()
                if not reply.has_redirect_location:
                    raise HeadcountError(causes.status_cause(reply.status_code))
                url = urljoin(url, reply.headers["location"])
            raise HeadcountError("the camera redirects in a circle")

    def post(self, url: str, body: bytes, headers: dict[str, str]) -> httpx.Response:
        """Follow no redirect. The login answers only a digest, as the body has one of its own."""
        return self._ask(_web_address(url), headers, body)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise a failure as a `HeadcountError` that names its cause, and any proxy."""
        try:
            yield
        except (HeadcountError, *FAILURES) as error:
            cause = _cause(error, tls_verify=self._tls.check_hostname)
            raise HeadcountError(through(self._proxy, cause)) from None

    def _ask(
        self, address: SplitResult, headers: dict[str, str], body: bytes | None = None
    ) -> httpx.Response:
        self._proxy = proxy_for(address.hostname or "")
        client, own = self._client(), address.hostname == self._host
        target = quote(address._replace(scheme="", netloc="").geturl() or "/", safe=punctuation)
        # httpx would encode quotes and angle brackets. A proxy needs the target that httpx makes.
        extensions = {} if self._proxy else {"target": target.encode()}
        request = client.build_request(
            "POST" if body else "GET",
            address.geturl(),
            content=body,
            headers=headers,
            extensions=extensions,
        )
        try:
            reply = client.send(request, stream=True, auth=self._auth if own else None)
            digest = "digest " in reply.headers.get("www-authenticate", "").lower()
            may_answer = own and any(self._login) and (digest or not body)
            if reply.status_code == 401 and may_answer and not self._auth:
                reply.close()
                self._auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(*self._login)
                reply = client.send(request, stream=True, auth=self._auth)
        except (KeyError, NotImplementedError):
            raise HeadcountError(
                "unauthorized (401): the camera asks for an unknown kind of digest; "
                "set its digest algorithm to MD5 or SHA-256"
            ) from None
        return reply

    def _client(self) -> httpx.Client:
        if self._proxy not in self._clients:
            self._clients[self._proxy] = httpx.Client(
                headers=HEADERS,
                cookies=self._cookies,
                verify=self._tls,
                proxy=self._proxy,
                timeout=causes.SILENCE_S,
                trust_env=False,
            )
        return self._clients[self._proxy]


def _web_address(url: str) -> SplitResult:
    if not url.lower().startswith(("http://", "https://")):
        raise HeadcountError("the camera points to something that is not an HTTP address")
    parts = split_url(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")


def _cause(error: BaseException, *, tls_verify: bool) -> str:
    if isinstance(error, HeadcountError):
        return str(error)
    if isinstance(error, httpx.TimeoutException):
        return causes.TIMED_OUT
    if isinstance(error, httpx.ProxyError):
        return "cannot connect: the proxy refuses"
    root = system_error(error)
    if isinstance(root, ssl.SSLError):
        return tls_cause(root, verify=tls_verify)
    if isinstance(root, socket.gaierror):
        return "cannot connect: unknown host"
    if isinstance(root, OSError):
        return causes.SYSTEM_CAUSES.get(root.errno or 0, causes.CLOSED)
    return causes.NOT_A_STREAM
