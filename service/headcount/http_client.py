"""The HTTP client for the webhook, a fleet's workers and a running service."""

import logging
import ssl
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import httpx

ClientT = TypeVar("ClientT", httpx.Client, httpx.AsyncClient)

# What a request may raise. Their texts may quote the URL, so only their types may be shown.
FAILURES = httpx.HTTPError, httpx.InvalidURL, ValueError
HEADERS = {b"User-Agent": b"headcount", b"Accept-Encoding": b"identity"}
# A kept connection may be closed by the server just as it is used, and a POST cannot be repeated.
_LIMITS = httpx.Limits(max_connections=256, max_keepalive_connections=0)

# These log each URL, which may be a secret.
for _name in ("httpx", "httpcore"):
    logging.getLogger(_name).setLevel(logging.WARNING)


def new_client(
    kind: type[ClientT], timeout: float | httpx.Timeout, token: str | None = None
) -> ClientT:
    """It takes no proxy, and follows no redirect."""
    headers = HEADERS | ({b"Authorization": f"Bearer {token}".encode()} if token else {})
    verify = verifying_context()
    return kind(headers=headers, timeout=timeout, verify=verify, limits=_LIMITS, trust_env=False)


def verifying_context() -> ssl.SSLContext:
    """The context that trusts the system's authorities, or those of SSL_CERT_FILE."""
    paths = ssl.get_default_verify_paths()
    return _trusting(paths, paths.cafile and Path(paths.cafile).stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _trusting(*_key: object) -> ssl.SSLContext:
    """Reading the authorities is slow, so all cameras share them until their file changes."""
    return ssl.create_default_context()


def system_error(error: BaseException | None) -> OSError | None:
    """The error of the socket or of TLS that lies beneath a failed request."""
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, OSError) else None
