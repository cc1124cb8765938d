"""Makes a client from a Redis or Sentinel URL, and words its failures."""

import re
import ssl
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

from headcount.store.protocols import StoreError, UnreachableError
from headcount_models.errors import HeadcountError

TIMEOUT_S = 2.0
_LONGEST_CONNECT_S = 15.0
_SENTINEL_PORT = 26379
# The HTTP threads and the limit on open streams are what bound the connections.
_MAX_CONNECTIONS = 100_000


def connect(url: str, timeout_s: float = TIMEOUT_S) -> redis.Redis:
    """Nothing is sent until the first command."""
    # A retry after a lost reply would add the same frame twice.
    patience = {
        "socket_timeout": timeout_s,
        "socket_connect_timeout": min(timeout_s, _LONGEST_CONNECT_S),
        "retry": Retry(NoBackoff(), 0),
    }
    try:
        if urlsplit(url).scheme.endswith("+sentinel"):
            client = _through_sentinel(url, patience)
        else:
            client = redis.Redis.from_url(url, max_connections=_MAX_CONNECTIONS, **patience)
        client.connection_pool.make_connection()
    except (ValueError, TypeError):
        raise HeadcountError(
            "redis_url: must be like redis://:password@host:6379/0, rediss://…, unix://… or "
            "redis+sentinel://:password@host1,host2/name/0, with the password percent-encoded"
        ) from None
    return client


def _through_sentinel(url: str, patience: dict[str, Any]) -> redis.Redis:
    parts = urlsplit(url)
    login, _, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if not name or not all(each.hostname for each in addresses):
        raise ValueError
    scheme = parts.scheme.removesuffix("+sentinel")
    options: dict[str, Any] = parse_url(f"{scheme}://{login}@/{database}?{parts.query}")  # type: ignore[no-untyped-call]
    options |= patience | {"ssl": bool(options.pop("connection_class", None))}
    own = {key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    sentinels = Sentinel(
        [(str(each.hostname), each.port or _SENTINEL_PORT) for each in addresses],
        sentinel_kwargs=options | own | {"db": 0, "socket_timeout": TIMEOUT_S},
    )
    if not options["ssl"]:
        del options["ssl"]
    client: redis.Redis = sentinels.master_for(name, max_connections=_MAX_CONNECTIONS, **options)
    return client


def store_error(error: redis.RedisError) -> StoreError:
    """The error's own text is left out: a mistyped URL can put a password where a host is."""
    if isinstance(error, redis.AuthenticationError):
        return StoreError("Redis refuses the password")
    if isinstance(error, redis.OutOfMemoryError):
        return StoreError("Redis is out of memory; raise its maxmemory")
    if is_read_only(error):
        return StoreError("Redis is a replica, and takes no writes")
    if "MISCONF" in _codes(error):
        return StoreError("Redis cannot write to its disk")
    if isinstance(error.__context__, ssl.SSLCertVerificationError):
        return StoreError("Redis's certificate is not trusted; add ?ssl_ca_certs=FILE to its URL")
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return UnreachableError("Redis cannot be reached")
    return StoreError(f"Redis refuses a command ({type(error).__name__})")


def is_read_only(error: redis.RedisError) -> bool:
    return isinstance(error, redis.ReadOnlyError) or "READONLY" in _codes(error)


def _codes(error: redis.RedisError) -> list[str]:
    """Give the protocol's error codes in a reply for which redis-py has no class.

    Before Redis 7, the code of an error inside a script stands in the middle of the reply.
    """
    return re.findall(r"\b[A-Z]{3,}\b", str(error)) if type(error) is redis.ResponseError else []
