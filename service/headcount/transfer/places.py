"""Where cameras are kept: what an import needs of a place, and the data folder as one."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from headcount.settings.server import ServerSettings
from headcount.store.database import FILE_NAME, Database, StoreError
from headcount.transfer.plan import Held, Limits, Step


class Place(Protocol):
    limits: Limits

    def cameras(self) -> dict[str, Held]: ...

    def save(self, steps: Sequence[Step]) -> None:
        """Take steps that each change something, or raise HeadcountError."""

    def close(self) -> None: ...


class DataFolder:
    """A single process's cameras. A folder with no database gets one only when it is saved to."""

    def __init__(self, settings: ServerSettings) -> None:
        self._folder, self._configured = settings.data_dir, settings.cameras
        self.limits = Limits(settings.max_cameras, settings.allowed_hosts.require)
        self._database = _open(self._folder) if (self._folder / FILE_NAME).exists() else None

    def cameras(self) -> dict[str, Held]:
        stored = self._database.cameras() if self._database else []
        return {camera.id: Held(camera, False) for camera in stored} | {
            camera.id: Held(camera, True) for camera in self._configured
        }

    def save(self, steps: Sequence[Step]) -> None:
        self._database = self._database or _open(self._folder)
        self._database.save_camera(*(step.after for step in steps))

    def close(self) -> None:
        if self._database:
            self._database.close()


def _open(folder: Path) -> Database:
    try:
        return Database(folder)
    except StoreError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise StoreError(
                f"{folder}: is in use by a running headcount; give its address as --server"
            ) from error
        raise
