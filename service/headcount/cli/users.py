"""`headcount users add`, `password`, `list` and `remove`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import TypeAdapter, ValidationError
from typer import Argument, Option, Typer, prompt

from headcount.access.passwords import Password, UserName, hashed
from headcount.access.roles import Role, at_command_line
from headcount.cli.cameras import FleetUrl, store_settings
from headcount.cli.options import Config, DataDir, RedisPrefix
from headcount.settings.addresses import MASK
from headcount_models.errors import HeadcountError

if TYPE_CHECKING:
    from headcount.access.accounts import Accounts
    from headcount.access.changes import ChangeLog

users = Typer(no_args_is_help=True, help="Manage who may sign in. The service can keep running.")

Name = Annotated[str, Argument(metavar="NAME")]


@users.command()
def add(
    name: Name,
    role: Annotated[Role | None, Option(help="admin for the first user, and then viewer.")] = None,
    password: Annotated[bool, Option(help="Without one, only a proxy signs them in.")] = True,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Add a user. It asks for the password, or reads it from standard input."""
    name = _valid(UserName, name, "NAME: may have letters, digits and . _ - + ' @, up to 100")
    password_hash = _asked_password() if password else None
    with _opened(config, redis_url, redis_prefix, data_dir) as (accounts, log):
        role = role or ("viewer" if accounts.has_users else "admin")
        accounts.add_user(name, role, password_hash)
        _list(log, "added", name, {}, {"id": name, "role": role})
    print(f"{name}: added, with the role {role}")


@users.command("password")
def set_password(
    name: Name,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Give a user a new password, and sign them out everywhere."""
    name, password_hash = name.lower(), _asked_password()
    with _opened(config, redis_url, redis_prefix, data_dir) as (accounts, log):
        accounts.change_user(name, {"password_hash": password_hash})
        _list(log, "changed", name, {}, {"password": MASK})
    print(f"{name}: has a new password")


@users.command("list")
def list_users(
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Show each user and their role."""
    with _opened(config, redis_url, redis_prefix, data_dir) as (accounts, _):
        for user in accounts.users.values():
            print(f"{user.role:9}{user.id}")


@users.command()
def remove(
    name: Name,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Delete a user. Without users and a token, a service on loopback is open again."""
    from headcount.access.accounts import User

    with _opened(config, redis_url, redis_prefix, data_dir) as (accounts, log):
        user = accounts.users.get(name := name.lower())
        accounts.delete(User, name)
        _list(log, "deleted", name, user.model_dump(include={"id", "role"}) if user else {}, {})
    print(f"{name}: removed")


def _asked_password() -> str:
    if sys.stdin.isatty():
        given = prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        given = sys.stdin.readline().rstrip("\r\n")
    return hashed(_valid(Password, given, "the password must have 8 to 256 characters"))


def _valid(kind: Any, given: str, complaint: str) -> str:
    try:
        return str(TypeAdapter(kind).validate_python(given))
    except ValidationError:
        raise HeadcountError(complaint) from None


def _list(log: "ChangeLog", action: str, name: str, *views: dict[str, Any]) -> None:
    from headcount.access.changes import differences

    log.add(at_command_line(), action, f"users/{name}", differences(*views))


@contextmanager
def _opened(
    config: Path | None, redis_url: str | None, redis_prefix: str | None, data_dir: Path | None
) -> Iterator[tuple["Accounts", "ChangeLog"]]:
    # The other commands start sooner without the stores.
    from headcount.access.accounts import Accounts
    from headcount.access.changes import ChangeLog
    from headcount.transfer.places import access_records

    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir)
    with access_records(settings, fleet=fleet) as parts:
        (accounts := Accounts(*parts, time, keeps_admin=False)).refresh()
        yield accounts, ChangeLog(*parts, time)
