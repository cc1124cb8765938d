"""`headcount cameras import`, `export` and `migrate`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from headcount.cli.options import Config, DataDir, RedisPrefix
from headcount.cli.terminal import console
from headcount.settings.addresses import is_url
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.transfer.files import read_cameras, write_cameras
from headcount.transfer.plan import Step, plan
from headcount_models.errors import HeadcountError

if TYPE_CHECKING:
    from headcount.transfer.places import Place

cameras = Typer(
    no_args_is_help=True, help="Move cameras and areas to and from files, or to a fleet."
)

File = Annotated[Path, Argument(metavar="FILE", help="Ends in .csv, .yaml or .yml.")]
Server = Annotated[
    str | None, Option(metavar="URL", help="A running service. Its token is HEADCOUNT_TOKEN.")
]
FleetUrl = Annotated[str | None, Option(metavar="URL", help="The Redis of a fleet.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only say what would change.")]
WithSecrets = Annotated[
    bool, Option("--with-secrets", help="Write passwords and whole URLs, for the owner only.")
]


@cameras.command("import")
def import_cameras(
    file: File,
    dry_run: DryRun = False,
    server: Server = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Add and change cameras and areas. If any row is wrong, nothing changes."""
    rows = read_cameras(file)
    with closing(_place(server, redis_url, redis_prefix, data_dir, config)) as place:
        steps, problems = plan(rows, place.held(), place.limits)
        for problem in problems:
            console.print(f"{file}, {problem}")
        if problems:
            raise HeadcountError(f"{counted(len(problems), 'error')}; nothing was changed")
        changes = [step for step in steps if step.changed]
        if changes and not dry_run:
            place.save(changes)
    for step in steps:
        print(_described(step))
    added = sum(step.before is None for step in changes)
    totals = f"{added} added, {len(changes) - added} changed, {len(steps) - len(changes)} left"
    print(f"dry run, nothing saved; would be {totals}" if dry_run else totals)


@cameras.command("export")
def export_cameras(
    file: File,
    with_secrets: WithSecrets = False,
    server: Server = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Write all cameras and areas to a file, by default without their secrets."""
    if with_secrets and server is not None:
        raise HeadcountError("--with-secrets: a service gives none; use --data-dir or --redis-url")
    with closing(_place(server, redis_url, redis_prefix, data_dir, config)) as place:
        held = [each.settings for each in place.held()]
    areas = [each for each in held if isinstance(each, AreaSettings)]
    listed = [each for each in held if isinstance(each, CameraSettings)]
    if local := [camera.id for camera in listed if not is_url(camera.url)]:
        console.print(f"warning: left out, as they play local files: {', '.join(local)}")
    networked = [camera for camera in listed if is_url(camera.url)]
    # A mistyped folder or prefix must not replace a backup with an empty one.
    if not networked:
        raise HeadcountError("there is no camera to export; check --data-dir, or --redis-prefix")
    write_cameras(file, [*networked, *areas], with_secrets=with_secrets)
    secrets = "with secrets" if with_secrets else "without secrets"
    also = f" and {counted(len(areas), 'area')}" if areas else ""
    print(f"{file}: {counted(len(networked), 'camera')}{also}, {secrets}")


@cameras.command("migrate")
def migrate_to_fleet(
    dry_run: DryRun = False,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Copy a stopped single process's cameras, areas, totals and history into a fleet."""
    from headcount.store.redis.store import RedisStore
    from headcount.store.sqlite.database import FILE_NAME
    from headcount.store.sqlite.store import SqliteStore
    from headcount.transfer.migration import migrate

    settings, _ = store_settings(config, redis_url, redis_prefix, data_dir)
    if not (settings.data_dir / FILE_NAME).exists():
        raise HeadcountError(f"{settings.data_dir}: holds no {FILE_NAME}; check --data-dir")
    with closing(SqliteStore(settings.data_dir)) as source:
        moved = migrate(source, RedisStore(settings), settings.max_cameras, dry_run=dry_run)
    counts = ", ".join(f"{name}: {count}" for name, count in moved._asdict().items())
    print(f"dry run, nothing saved; would copy {counts}" if dry_run else f"copied {counts}")


def store_settings(
    config: Path | None,
    redis_url: str | None,
    redis_prefix: str | None,
    data_dir: Path | None,
    pictures_dir: Path | None = None,
) -> tuple[ServerSettings, bool]:
    """Also tell whether they mean a fleet. A single process may have a Redis only to publish to."""
    settings = ServerSettings.load(
        config,
        redis_url=redis_url,
        redis_prefix=redis_prefix,
        data_dir=data_dir,
        pictures_dir=pictures_dir,
    )
    return settings, redis_url is not None or settings.role != "all"


def _place(
    server: str | None,
    redis_url: str | None,
    redis_prefix: str | None,
    data_dir: Path | None,
    config: Path | None,
) -> "Place":
    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir)
    # The other commands start sooner without Redis.
    if server is not None:
        from headcount.transfer.running_service import RunningService

        return RunningService(server, settings.token)
    from headcount.transfer.places import StorePlace

    return StorePlace(settings, fleet=fleet)


def _described(step: Step) -> str:
    if step.before is None:
        return f"add {step.name}"
    fields = ", ".join(step.changed)
    return f"change {step.name}: {fields}" if fields else f"leave {step.name}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
