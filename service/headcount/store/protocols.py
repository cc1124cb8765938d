"""What a store offers. Each part is safe to use from any thread, and fails with `StoreError`."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from headcount.analytics.area import AreaState
from headcount.events import Acknowledgement, AlertKey, Event, Update
from headcount.history.buffer import HistoryBuffer
from headcount.history.history import History, HistoryBatch
from headcount.results import CameraTotals
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import Health
from headcount.store.counter import Counter
from headcount.store.damage import DamagedRecords
from headcount.store.taught import TaughtModel
from headcount_models.errors import HeadcountError

KEPT_CHANGES = 100_000
KEPT_EVENTS = 10_000
KEPT_RESULTS = 300
# A restore leaves the outputs' records with these prefixes, as they tell what others have seen.
PUBLISHED_RECORDS = "counted:", "report:"
_NAMED_AT_MOST = 20

SettingsT = TypeVar("SettingsT", CameraSettings, AreaSettings)
Publish = Callable[[Sequence[Event]], None]
# Takes a name, an interval in seconds and a step, and runs the step on a thread of its own.
Repeat = Callable[[str, float, Callable[[], None]], object]


class StoreError(HeadcountError):
    """The store cannot be read or written."""


class UnreachableError(StoreError):
    """The store's server does not answer."""


class UnsavedError(StoreError):
    """A process stops while the store refuses what it still holds in memory."""

    def __init__(self, cause: object, history_of: Sequence[str], *others: str) -> None:
        named, more = history_of[:_NAMED_AT_MOST], len(history_of) - _NAMED_AT_MOST
        owners = ", ".join(named) + (f" and {more} more" if more > 0 else "")
        lost = [f"the newest history and totals of {owners}"] if owners else []
        super().__init__(f"not saved: {'; '.join([*lost, *others])} ({cause})")


@dataclass(frozen=True)
class Listed(Generic[SettingsT]):
    """Those of the config file are `read_only`."""

    settings: SettingsT
    read_only: bool = False


class Edit(NamedTuple):
    """What is deleted takes its totals with it. Its history and its counters stay."""

    saved: Sequence[CameraSettings | AreaSettings] = ()
    deleted: Sequence[CameraSettings | AreaSettings] = ()


def table_of(settings: CameraSettings | AreaSettings) -> str:
    return "cameras" if isinstance(settings, CameraSettings) else "areas"


class Catalogue(Protocol):
    """The cameras and areas that there are, in the order of their ids."""

    def cameras(self) -> Mapping[str, Listed[CameraSettings]]: ...

    def areas(self) -> Mapping[str, Listed[AreaSettings]]: ...

    def change(self, decide: Callable[[], Edit]) -> None:
        """Make all of an edit, or none. `decide` runs again if another process came between."""


class Ledger(Protocol):
    """Where a running camera takes its numbers from and leaves its figures. It never waits."""

    frames: Counter
    tracks: Counter
    totals: CameraTotals
    history: HistoryBuffer

    def save(self, totals: CameraTotals, gains: HistoryBatch | None = None) -> None:
        """Take totals, which must not be changed afterwards, with the history that led to them."""

    def publish(self, update: Update) -> None: ...

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        """Call `publish` with them once the store has taken the next update or change of totals."""


class RunningTotals(Protocol):
    """The totals of cameras' shapes and of areas' doors, and the ids that never repeat."""

    def of_cameras(self, cameras: Sequence[str]) -> list[CameraTotals]: ...

    def of_areas(self, areas: Sequence[str]) -> list[AreaState]: ...

    def change_area(self, area: str, edit: Callable[[AreaState], AreaState]) -> None:
        """`edit` runs again if another process came between."""

    def person_ids(self, group: str) -> Iterator[int]: ...


class EventLog(Protocol):
    """The last `KEPT_EVENTS` events, and how alerts and statuses stood after them."""

    def recent(self, after: int = 0) -> list[Event]:
        """Give those with a higher id, oldest first."""

    def next_id(self) -> int: ...

    def alerts(self) -> Mapping[AlertKey, Event | None]:
        """Give each alert that is watched: the event with which it fired, or None."""

    def statuses(self) -> Mapping[str, Health]: ...

    def append(
        self,
        events: Sequence[Event],
        alerts: Mapping[AlertKey, Event | None],
        statuses: Mapping[str, Health],
    ) -> bool:
        """Write all three as one. Tell whether this process still had the right to."""


class Acknowledgements(Protocol):
    """Those of the last `KEPT_EVENTS` events that have one, by the event's id."""

    def of(self, events: Sequence[int]) -> Mapping[int, Acknowledgement]: ...

    def add(self, event: int, acknowledgement: Acknowledgement) -> None:
        """Store it at once. An event keeps its first."""


class OutputState(Protocol):
    """Named records that outputs need after a restart, such as the last alert that was posted."""

    def read(self) -> Mapping[str, str]: ...

    def write(self, records: Mapping[str, str | None]) -> bool:
        """None deletes one. Tell whether this process still had the right to write."""


class TaughtModels(Protocol):
    """The models that were taught, by name. Each is there whole, or not at all."""

    def listed(self) -> Mapping[str, TaughtModel]: ...

    def archive(self, name: str) -> bytes | None: ...

    def add(self, model: TaughtModel, archive: bytes) -> None: ...

    def delete(self, name: str) -> None: ...

    def was_deleted(self, name: str) -> bool:
        """One that is only absent, as after a loss or a restore, was not."""


class AccessRecords(Protocol):
    """The named records of users and keys, and the last `KEPT_CHANGES` changes."""

    def account(self, name: str) -> str | None: ...

    def accounts(self) -> Mapping[str, str]: ...

    def change_accounts(
        self, decide: Callable[[Mapping[str, str]], Mapping[str, str | None]]
    ) -> None:
        """None deletes one. `decide` runs again if another process came between."""

    def add_changes(self, records: Sequence[str]) -> None: ...

    def changes(self, before: int | None, limit: int) -> list[tuple[int, str]]:
        """Give those with a lower id, each after its id, newest first."""


class Store(Protocol):
    @property
    def access(self) -> AccessRecords: ...

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def totals(self) -> RunningTotals: ...

    @property
    def events(self) -> EventLog: ...

    @property
    def acknowledgements(self) -> Acknowledgements: ...

    @property
    def outputs(self) -> OutputState: ...

    @property
    def history(self) -> History: ...

    @property
    def area_history(self) -> HistoryBuffer:
        """Give the place where the monitor notes the counts of areas."""

    @property
    def models(self) -> TaughtModels: ...

    @property
    def damaged(self) -> DamagedRecords: ...

    def ledger(self, camera: str) -> Ledger: ...

    def flush(self) -> None:
        """Write what the ledgers have been given."""

    def close(self) -> None:
        """Raise `UnsavedError` if anything could not be written."""


class Entry(NamedTuple):
    frame: int
    json: str


class Page(NamedTuple):
    """`next` is the frame to ask after next time; `missed` counts those no longer held."""

    entries: list[Entry]
    next: int
    missed: int


class Feed(Protocol):
    """A camera's last `KEPT_RESULTS` results."""

    def after(self, frame: int | None) -> Page:
        """Give the results after a frame, or all that are held."""

    def follow(self, frame: int | None) -> AsyncGenerator[Entry]:
        """Yield the results after a frame, or from now on, until the camera or the process ends."""
