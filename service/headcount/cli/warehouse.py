"""`headcount warehouse`: head office's commands."""

from typing import Annotated

from typer import Argument, Option, Typer

from headcount.settings.config_file import explaining_settings
from headcount.settings.fields import Strict
from headcount.settings.warehouse import PostgresUrl, SiteName

warehouse = Typer(no_args_is_help=True, help="Set up the PostgreSQL that a chain's sites share.")

Name = Annotated[str, Argument(metavar="NAME")]
OwnerUrl = Annotated[
    str,
    Option(
        metavar="URL",
        envvar="HEADCOUNT_WAREHOUSE_URL",
        help="With a login that owns the database and may create roles.",
    ),
]
NewPassword = Annotated[bool, Option("--new-password", help="For a login that exists.")]


class _Given(Strict):
    name: SiteName
    warehouse_url: PostgresUrl


@warehouse.command()
def add_site(name: Name, warehouse_url: OwnerUrl, new_password: NewPassword = False) -> None:
    """Make a login that can write only this site's rows, and print the site's settings."""
    name, url = _add(name, warehouse_url, of_site=True, replace=new_password)
    print(f"HEADCOUNT_SITE={name}\nHEADCOUNT_WAREHOUSE_URL={url}")


@warehouse.command()
def add_reader(name: Name, warehouse_url: OwnerUrl, new_password: NewPassword = False) -> None:
    """Make a login that can read all sites, as for Grafana, and print its address."""
    print(_add(name, warehouse_url, of_site=False, replace=new_password)[1])


def _add(name: str, url: str, *, of_site: bool, replace: bool) -> tuple[str, str]:
    # The other commands start sooner without psycopg.
    from headcount.warehouse.logins import add_login

    with explaining_settings():
        checked = _Given(name=name, warehouse_url=url)
    return checked.name, add_login(url, checked.name, of_site=of_site, replace=replace)
