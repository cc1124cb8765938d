"""Opens the warehouse, and words its failures."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import certifi
import psycopg
from psycopg.conninfo import conninfo_to_dict

from headcount.settings.server import is_loopback
from headcount_models.errors import HeadcountError

FORMAT_VERSION = 1
Connection = psycopg.Connection[tuple[Any, ...]]
# A shop's line may drop without a word.
_DEFAULTS = {
    "application_name": "headcount",
    "client_encoding": "UTF8",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "tcp_user_timeout": "60000",
}


class WarehouseError(HeadcountError):
    """The warehouse cannot be reached, or refuses."""


def options_of(url: str) -> dict[str, Any]:
    """Beyond this machine, the server must prove its name, unless the URL has an `sslmode`."""
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        # Its text quotes the URL.
        raise HeadcountError(
            "warehouse_url: has an unknown parameter, or a % or a space that is not percent-encoded"
        ) from None
    host = str(given.get("host") or "/")
    if "sslmode" in given or host.startswith("/") or is_loopback(host):
        return _DEFAULTS | given
    authorities = ssl.get_default_verify_paths().cafile or certifi.where()
    return _DEFAULTS | {"sslmode": "verify-full", "sslrootcert": authorities} | given


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    try:
        with psycopg.connect(autocommit=True, **options_of(url)) as connection:
            yield connection
    except psycopg.Error as error:
        cause = error.diag.message_primary or " ".join(str(error).split())
        raise WarehouseError(f"warehouse: {cause}") from None


def has_format(connection: Connection) -> bool:
    """Tell whether the tables are there. Raise if they are of another version."""
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'headcount'").rowcount:
        return False
    ((version,),) = connection.execute("SELECT max(version) FROM headcount.format")
    if version != FORMAT_VERSION:
        raise WarehouseError(
            f"warehouse: its format is version {version}, and this release knows {FORMAT_VERSION}"
        )
    return True
