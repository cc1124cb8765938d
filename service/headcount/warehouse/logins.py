"""Head office's side: makes the tables, and the logins of sites and readers."""

import secrets
from importlib.resources import files
from urllib.parse import quote, urlsplit

from psycopg.sql import SQL, Identifier, Literal

from headcount.warehouse.connecting import WarehouseError, connected, has_format

_OF_SITES = """
    GRANT SELECT ON headcount.format, headcount.sites, headcount.readers TO {login};
    GRANT UPDATE (timezone, seen_at) ON headcount.sites TO {login};
    GRANT SELECT, INSERT, UPDATE ON headcount.areas, headcount.series, headcount.area_quarters,
        headcount.series_quarters, headcount.sales, headcount.checksums TO {login};
    GRANT DELETE ON headcount.sales, headcount.checksums TO {login};
    ALTER ROLE {login} SET statement_timeout = '2min';
    ALTER ROLE {login} SET idle_in_transaction_session_timeout = '2min';
    INSERT INTO headcount.sites (site, login) VALUES ({name}, {role}) ON CONFLICT DO NOTHING
"""
_OF_READERS = """
    GRANT SELECT ON ALL TABLES IN SCHEMA headcount TO {login};
    INSERT INTO headcount.readers VALUES ({role}) ON CONFLICT DO NOTHING
"""


def add_login(url: str, name: str, *, of_site: bool, replace: bool) -> str:
    """Give its URL. With `replace`, a login that exists gets a new password."""
    role, password = f"headcount_{'site' if of_site else 'reader'}_{name}", secrets.token_hex(24)
    with connected(url) as connection, connection.transaction():
        if not has_format(connection):
            connection.execute(files(__package__).joinpath("format.sql").read_bytes())
        exists = connection.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [role]).rowcount
        if exists and not replace:
            raise WarehouseError(
                f"{name} has a login already; --new-password replaces its password"
            )
        # The server's log may quote the statement, so that holds only the password's hash.
        hashed = connection.pgconn.encrypt_password(password.encode(), b"", b"scram-sha-256")
        script = f"""
            {"ALTER" if exists else "CREATE"} ROLE {{login}} LOGIN PASSWORD {{hashed}};
            GRANT USAGE ON SCHEMA headcount TO {{login}};
            {_OF_SITES if of_site else _OF_READERS}"""
        values = {"name": Literal(name), "role": Literal(role), "hashed": Literal(hashed.decode())}
        connection.execute(SQL(script).format(login=Identifier(role), **values))
        host = urlsplit(url).netloc.rpartition("@")[2] or "HOST"
        return f"postgresql://{role}:{password}@{host}/{quote(connection.info.dbname, safe='')}"
