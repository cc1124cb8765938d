"""Where cameras and areas are kept: what an import needs of a place, and a store as one."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from time import time
from typing import Any, Protocol

from headcount.access.changes import ChangeLog, differences
from headcount.access.roles import at_command_line
from headcount.runtime.errors import ConflictError
from headcount.settings.addresses import displayed
from headcount.settings.fields import Strict
from headcount.settings.server import ServerSettings
from headcount.store.damage import DamagedRecords
from headcount.store.protocols import AccessRecords, Edit, Store, StoreError
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.access import SqliteAccess
from headcount.store.sqlite.database import FILE_NAME, Database, InUseError
from headcount.store.sqlite.store import SqliteStore
from headcount.transfer.plan import Held, Limits, Step
from headcount.transfer.rows import kind_of


class Place(Protocol):
    limits: Limits

    def held(self) -> list[Held]:
        """Its cameras, and then its areas."""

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

    def held(self) -> list[Held]:
        if not self._store:
            configured = self._settings.cameras, self._settings.areas
            return [Held(each, True) for listed in configured for each in listed]
        tables = self._store.catalogue.cameras(), self._store.catalogue.areas()
        return [Held(each.settings, each.read_only) for table in tables for each in table.values()]

    def save(self, steps: Sequence[Step]) -> None:
        def decide() -> Edit:
            held = self.held()
            for kind in {step.kind for step in steps}:
                fixed = {each.id: locked for each, locked in held if kind_of(each) == kind}
                names = {step.after.id for step in steps if step.kind == kind}
                if name := next(filter(fixed.get, names), None):
                    raise ConflictError(
                        f"{kind} {name} is read-only: it comes from the config file"
                    )
                if len(names | fixed.keys()) > max(most := self.limits.most(kind), len(fixed)):
                    raise ConflictError(f"there may be at most {most} {kind}s")
            return Edit([step.after for step in steps])

        self._store = self._store or self._open_folder()
        self._store.catalogue.change(decide)
        log = ChangeLog(self._store.access, self._store.damaged, time)
        for step in steps:
            fields = differences(*(_shown(each, step) for each in (step.before, step.after)))
            action = "changed" if step.before else "added"
            log.add(at_command_line(), action, f"{step.kind}s/{step.after.id}", fields)

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _open_folder(self) -> Store:
        folder = self._settings.data_dir
        try:
            return SqliteStore(folder, self._settings.cameras, self._settings.areas)
        except InUseError as error:
            raise StoreError(
                f"{folder}: is in use by a running headcount; give its address as --server"
            ) from error


def _shown(settings: Strict | None, step: Step) -> dict[str, Any]:
    """The fields that a step changes, with the URL as it is shown."""
    fields = settings.model_dump(mode="json", include={*step.changed}) if settings else {}
    if "url" in fields:
        fields["url"] = displayed(fields["url"])
    return fields


@contextmanager
def access_records(
    settings: ServerSettings, *, fleet: bool
) -> Iterator[tuple[AccessRecords, DamagedRecords]]:
    """Open the users and keys of a fleet or a data folder, whether or not its service runs."""
    if fleet:
        with closing(RedisStore(settings)) as store:
            # This checks the secret and the format.
            store.catalogue.cameras()
            yield store.access, store.damaged
        return
    try:
        database = Database(settings.data_dir)
    except InUseError:
        database = Database(settings.data_dir, as_guest=True)
    with closing(database):
        yield SqliteAccess(database), database.damaged
