"""Where cameras are kept: what an import needs of a place, and a store as one."""

from collections.abc import Sequence
from typing import Protocol

from headcount.runtime.errors import ConflictError, require_writable
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Edit, Store, StoreError
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.database import FILE_NAME, InUseError
from headcount.store.sqlite.store import SqliteStore
from headcount.transfer.plan import Held, Limits, Step


class Place(Protocol):
    limits: Limits

    def cameras(self) -> dict[str, Held]: ...

    def save(self, steps: Sequence[Step]) -> None:
        """Take steps that each change something, or raise HeadcountError."""

    def close(self) -> None: ...


class StorePlace:
    """A fleet's Redis or a data folder. A folder gets a database only when it is saved to."""

    def __init__(self, settings: ServerSettings, *, fleet: bool) -> None:
        self._settings = settings
        self.limits = Limits(settings.max_cameras, settings.allowed_hosts.require)
        self._store: Store | None = None
        if fleet or (settings.data_dir / FILE_NAME).exists():
            self._store = RedisStore(settings) if fleet else self._open_folder()

    def cameras(self) -> dict[str, Held]:
        if not self._store:
            return {camera.id: Held(camera, True) for camera in self._settings.cameras}
        return dict(self._store.catalogue.cameras())

    def save(self, steps: Sequence[Step]) -> None:
        def decide() -> Edit:
            held, names = self.cameras(), {step.after.id for step in steps}
            for name in names & held.keys():
                require_writable("camera", held[name])
            if len(names | held.keys()) > (most := self._settings.max_cameras):
                raise ConflictError(f"there may be at most {most} cameras")
            return Edit([step.after for step in steps])

        self._store = self._store or self._open_folder()
        self._store.catalogue.change(decide)

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _open_folder(self) -> Store:
        folder = self._settings.data_dir
        try:
            return SqliteStore(folder, self._settings.cameras)
        except InUseError as error:
            raise StoreError(
                f"{folder}: is in use by a running headcount; give its address as --server"
            ) from error
