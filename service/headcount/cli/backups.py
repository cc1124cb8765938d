"""`headcount backup` and `headcount restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from headcount.cli.cameras import FleetUrl, counted, store_settings
from headcount.cli.options import Config, DataDir, RedisPrefix
from headcount.cli.targets import check_target

File = Annotated[Path, Argument(metavar="FILE")]


def backup(
    file: File,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Save cameras, areas, totals, history and events to a file. The service can keep running."""
    # The other commands start sooner without Redis.
    from headcount.store.sqlite.database import FILE_NAME
    from headcount.transfer import backups

    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir)
    check_target(file, settings.data_dir / FILE_NAME, config)
    print(f"{file}: saved, with {counted(backups.back_up(settings, file, fleet=fleet), 'camera')}")


def restore(
    file: File,
    data_dir: DataDir = None,
    redis_url: FleetUrl = None,
    redis_prefix: RedisPrefix = None,
    config: Config = None,
) -> None:
    """Put a backup in place of what is stored. Stop the service, or a fleet's workers, first."""
    from headcount.transfer import backups

    settings, fleet = store_settings(config, redis_url, redis_prefix, data_dir)
    cameras, replaced = backups.restore(settings, file, fleet=fleet)
    print(f"{file}: restored, with {counted(cameras, 'camera')}")
    if replaced:
        print(f"What was stored before is kept in {replaced}")
