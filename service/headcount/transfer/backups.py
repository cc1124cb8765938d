"""Backs up and restores whichever store the settings name."""

from pathlib import Path
from typing import NamedTuple

from headcount.settings.server import ServerSettings
from headcount.store import backup_file
from headcount.store.redis import backup as of_fleet
from headcount.store.redis.client import Client
from headcount.store.redis.states import roll
from headcount.store.sqlite import backup as of_folder
from headcount.store.sqlite.database import FILE_NAME
from headcount_models.errors import HeadcountError


class Restored(NamedTuple):
    """`replaced` is a backup of what was there before."""

    cameras: int
    replaced: Path | None


def back_up(settings: ServerSettings, file: Path, *, fleet: bool) -> int:
    """Give the number of cameras. A mistyped place must not replace a backup with an empty one."""
    if file.exists() and file.stat().st_size and not backup_file.is_backup(file):
        raise HeadcountError(f"{file}: is not a backup, and would be overwritten")
    if not fleet and (settings.data_dir / FILE_NAME).exists():
        return of_folder.back_up(settings.data_dir, file)
    if not settings.redis_url:
        raise HeadcountError(f"{settings.data_dir}: holds no {FILE_NAME}; check --data-dir")
    if not of_fleet.holds_fleet(client := Client(settings.redis_url, settings.redis_prefix)):
        raise HeadcountError("Redis holds no fleet; check --redis-prefix, or --data-dir")
    if client.call("EXISTS", client.key("lost")) and file.exists():
        raise HeadcountError(f"{file}: is kept, because Redis has lost the fleet; restore that")
    return of_fleet.back_up(client, file)


def restore(settings: ServerSettings, file: Path, *, fleet: bool) -> Restored:
    with backup_file.reading(file) as backup:
        if not backup_file.is_of_fleet(backup):
            if fleet:
                raise HeadcountError(
                    f"{file}: is of a single process; restore it to a --data-dir, and then run "
                    "`headcount cameras migrate`"
                )
            return Restored(*of_folder.restore(backup, settings.data_dir))
        if not settings.redis_url:
            raise HeadcountError(f"{file}: is of a fleet; give its --redis-url")
        client, kept = Client(settings.redis_url, settings.redis_prefix), None
        if workers := roll(client)[0]:
            raise HeadcountError(f"stop the fleet's workers first; {len(workers)} still running")
        of_fleet.check(backup, client)
        if of_fleet.holds_fleet(client):
            of_fleet.back_up(client, kept := backup_file.replaced(file))
        return Restored(of_fleet.restore(backup, client), kept)
