"""`headcount backup` and `headcount restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from headcount.cli.cameras import FleetUrl, counted, store_settings
from headcount.cli.options import Config, DataDir, RedisPrefix, flag
from headcount.cli.targets import check_target
from headcount.settings.server import ServerSettings

File = Annotated[Path, Argument(metavar="FILE")]
PicturesDir = Annotated[
    Path | None,
    flag(ServerSettings, "pictures_dir", "By default, the service's folder of pictures."),
]


def backup(
    file: File,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    pictures_dir: PicturesDir = None,
    config: Config = None,
) -> None:
    """Save all that is stored, but the pictures, to a file. The service can keep running."""
    # The other commands start sooner without Redis.
    from headcount.store.sqlite.database import FILE_NAME
    from headcount.transfer import backups

    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir, pictures_dir)
    check_target(file, settings.data_dir / FILE_NAME, config)
    cameras, unreached = backups.back_up(settings, file, fleet=fleet)
    print(f"{file}: saved, with {counted(cameras, 'camera')}")
    if unreached:
        print(f"It holds no tallies, corrections or audits, as this machine has no {unreached}")


def restore(
    file: File,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    pictures_dir: PicturesDir = None,
    config: Config = None,
) -> None:
    """Put a backup in place of what is stored. Stop the service, or a fleet's workers, first."""
    from headcount.transfer import backups

    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir, pictures_dir)
    cameras, replaced = backups.restore(settings, file, fleet=fleet)
    print(f"{file}: restored, with {counted(cameras, 'camera')}")
    if replaced:
        print(f"What was stored before is kept in {replaced}")
