"""The `headcount` command."""

import logging
import sys
from typing import Annotated

import typer

import headcount
from headcount.cli.adapt import adapt
from headcount.cli.analyze import analyze
from headcount.cli.audit import audit
from headcount.cli.backups import backup, restore
from headcount.cli.bench import bench
from headcount.cli.cameras import cameras
from headcount.cli.evaluate import evaluate
from headcount.cli.export import export
from headcount.cli.follow import follow
from headcount.cli.serve import demo, serve
from headcount.cli.teach import teach
from headcount.cli.train import train
from headcount.cli.users import users
from headcount.cli.warehouse import warehouse

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (serve, demo, analyze, audit, follow, train, adapt, export, bench, backup, restore):
    app.command()(command)
app.command()(teach)
app.command("eval")(evaluate)
app.add_typer(cameras, name="cameras")
app.add_typer(users, name="users")
app.add_typer(warehouse, name="warehouse")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"headcount {headcount.__version__}")
        raise typer.Exit


@app.callback()
def _headcount(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Count and track heads in cameras, videos and images."""


def main() -> None:
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        app(prog_name="headcount")
    except headcount.HeadcountError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
