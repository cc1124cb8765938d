"""Backs up and restores whichever store the settings name."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from headcount.settings.server import ServerSettings
from headcount.store import backup_file
from headcount.store.pictures import PictureStore
from headcount.store.redis import backup as of_fleet
from headcount.store.redis.client import Client
from headcount.store.redis.states import running_workers
from headcount.store.sqlite import backup as of_folder
from headcount.store.sqlite.database import FILE_NAME
from headcount_models.errors import HeadcountError

_GO_ON = "restore it, or move it away if the store is right as it is"


class Saved(NamedTuple):
    """`unreached` is a folder of pictures that the service was given, and this machine lacks."""

    cameras: int
    unreached: Path | None


class Restored(NamedTuple):
    """`replaced` is a backup of what was there before."""

    cameras: int
    replaced: Path | None


def back_up(settings: ServerSettings, file: Path, *, fleet: bool) -> Saved:
    """Neither a mistyped place nor a store that has lost its data replaces a good backup."""
    if file.exists() and file.stat().st_size and not backup_file.is_backup(file):
        raise HeadcountError(f"{file}: is not a backup, and would be overwritten")
    folder = settings.data_dir
    client = None if not fleet and (folder / FILE_NAME).exists() else _fleet_to_save(settings, file)
    pictures = settings.pictures_dir or (
        of_fleet.pictures_dir(client) if client else of_folder.pictures_dir(folder)
    )
    with backup_file.writing(file) as backup:
        cameras = of_fleet.back_up(client, backup) if client else of_folder.back_up(folder, backup)
        _require_no_loss(backup, file, has_pictures=bool(pictures and pictures.is_dir()))
        if pictures:
            backup_file.add_annotations(backup, _store(pictures).records())
    is_unreached = pictures and pictures != folder / "pictures" and not pictures.is_dir()
    return Saved(cameras, pictures if is_unreached else None)


def restore(settings: ServerSettings, file: Path, *, fleet: bool) -> Restored:
    with backup_file.reading(file) as backup:
        if backup_file.is_of_fleet(backup):
            return _restore_fleet(settings, file, backup)
        if fleet:
            raise HeadcountError(
                f"{file}: is of a single process; restore it to a --data-dir, and then run "
                "`headcount cameras migrate`"
            )
        of_folder.check(backup)
        restored = Restored(*of_folder.restore(backup, settings.data_dir))
        pictures = settings.pictures_dir or of_folder.pictures_dir(settings.data_dir)
        _store(pictures).restore(backup_file.annotations(backup))
        return restored


def _restore_fleet(settings: ServerSettings, file: Path, backup: sqlite3.Connection) -> Restored:
    if not settings.redis_url:
        raise HeadcountError(f"{file}: is of a fleet; give its --redis-url")
    client = Client(settings.redis_url, settings.redis_prefix, of_fleet.TIMEOUT_S)
    if workers := running_workers(client):
        raise HeadcountError(f"stop the fleet's workers first; {workers} still running")
    pictures = settings.pictures_dir or of_fleet.pictures_dir(client)
    is_reached = settings.pictures_dir or (pictures and pictures.is_dir())
    if not is_reached and next(backup_file.annotations(backup), None):
        raise HeadcountError(
            f"{file}: holds tallies, corrections or audits; give the workers' --pictures-dir"
        )
    kept = backup_file.replaced(file) if of_fleet.holds_fleet(client) else None

    def keep() -> None:
        if kept:
            with backup_file.writing(kept) as replaced:
                of_fleet.back_up(client, replaced)

    cameras = of_fleet.restore(backup, client, keep)
    if pictures:
        _store(pictures).restore(backup_file.annotations(backup))
    return Restored(cameras, kept)


def _fleet_to_save(settings: ServerSettings, file: Path) -> Client:
    if not settings.redis_url:
        raise HeadcountError(f"{settings.data_dir}: holds no {FILE_NAME}; check --data-dir")
    client = Client(settings.redis_url, settings.redis_prefix, of_fleet.TIMEOUT_S)
    if not of_fleet.holds_fleet(client):
        raise HeadcountError("Redis holds no fleet; check --redis-prefix, or --data-dir")
    if client.call("EXISTS", client.key("lost")) and file.exists():
        raise HeadcountError(f"{file}: is kept, because Redis has lost the fleet's data; {_GO_ON}")
    if client.call("HEXISTS", client.key("catalogue"), "migrating"):
        raise HeadcountError("the fleet is being upgraded; try again when its processes are ready")
    return client


def _require_no_loss(new: sqlite3.Connection, file: Path, *, has_pictures: bool) -> None:
    """A file that is absent or damaged has nothing to lose."""
    with suppress(sqlite3.Error), closing(backup_file.open_read_only(file)) as old:
        fleets = [backup_file.is_of_fleet(each) for each in (old, new)]
        before, now = (
            (of_fleet if is_fleet else of_folder).extent(each)
            for each, is_fleet in zip((old, new), fleets, strict=True)
        )
        if before.has_cameras and not now.has_cameras:
            raise HeadcountError(f"{file}: is kept, because the store has no cameras; {_GO_ON}")
        if fleets[0] == fleets[1] and now.progress < before.progress:
            raise HeadcountError(
                f"{file}: is kept, because the store lacks what it holds, and must have been "
                f"emptied or set back; {_GO_ON}"
            )
        if not has_pictures and next(backup_file.annotations(old), None):
            raise HeadcountError(
                f"{file}: is kept, because it holds tallies, corrections or audits, and their "
                "folder is not there; give --pictures-dir, or move the file away"
            )


def _store(pictures_dir: Path) -> PictureStore:
    return PictureStore(pictures_dir, days=0, max_bytes=0)
