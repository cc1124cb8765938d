"""What a store offers. Each part is safe to use from any thread, and fails with `StoreError`."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from headcount.analytics.area import DoorCount
from headcount.events import AlertKey, Event, Update
from headcount.history.buffer import HistoryBatch, HistoryBuffer
from headcount.history.crossings import Crossing
from headcount.history.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S, Step
from headcount.history.tallies import Tallies
from headcount.history.tally import Heat, Series
from headcount.results import CameraTotals
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import Health
from headcount.store.counter import Counter
from headcount.store.damage import DamagedRecords
from headcount.store.taught import TaughtModel
from headcount_models.errors import HeadcountError

KEPT_EVENTS = 10_000
KEPT_RESULTS = 300

SettingsT = TypeVar("SettingsT", CameraSettings, AreaSettings)
Publish = Callable[[Sequence[Event]], None]


class StoreError(HeadcountError):
    """The store cannot be read or written."""


class UnreachableError(StoreError):
    """The store's server does not answer."""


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

    def save(self, totals: CameraTotals, update: Update | None = None) -> None:
        """`totals` must not be changed afterwards."""

    def release(self, crossings: Sequence[Event], publish: Publish) -> None:
        """Call `publish` with them once the totals of the next `save` are taken, or later ones."""


class RunningTotals(Protocol):
    """The totals of cameras' shapes and of areas' doors, and the ids that never repeat."""

    def of_cameras(self, cameras: Sequence[str]) -> list[CameraTotals]: ...

    def of_areas(self, areas: Sequence[str]) -> list[DoorCount]: ...

    def change_area(self, area: str, edit: Callable[[DoorCount], DoorCount]) -> None:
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


class OutputState(Protocol):
    """Named records that outputs need after a restart, such as the last alert that was posted."""

    def read(self) -> Mapping[str, str]: ...

    def write(self, records: Mapping[str, str | None]) -> bool:
        """None deletes one. Tell whether this process still had the right to write."""


class Retention(NamedTuple):
    history_days: float
    detail_days: float

    def horizons_s(self, now_s: float) -> dict[int, float]:
        """Give the time before which nothing is kept, by the step in seconds."""
        days = {MINUTE_S: min(self), QUARTER_S: self.history_days, HOUR_S: self.history_days}
        return {step_s: now_s - DAY_S * kept for step_s, kept in days.items()}


class History(Protocol):
    """Tallies by the minute and by the quarter of an hour, heat maps by the hour, and crossings."""

    def add(self, batch: HistoryBatch) -> None:
        """Add all of it, or none."""

    def knows(self, series: Series) -> bool: ...

    def tallies(self, series: Series, step: Step, edges: Sequence[int]) -> Tallies:
        """Give one for each period between the edges."""

    def crossings(self, camera: str, ids: range) -> Iterator[Crossing]:
        """Give those with these ids, in their order. They are read a few at a time."""

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        """Give the seconds that people stood in each cell, in the hours that overlap the span."""

    def expire(self, retention: Retention, now_s: float) -> Iterator[None]:
        """Delete what is too old, a little for each item, so that others can write in between."""

    def expired_s(self) -> float | None:
        """Give the `now_s` of the last expiry."""


class TaughtModels(Protocol):
    """The models that were taught, by name. Each is there whole, or not at all."""

    def listed(self) -> Mapping[str, TaughtModel]: ...

    def archive(self, name: str) -> bytes | None: ...

    def add(self, model: TaughtModel, archive: bytes) -> None: ...

    def delete(self, name: str) -> None: ...


class Store(Protocol):
    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def totals(self) -> RunningTotals: ...

    @property
    def events(self) -> EventLog: ...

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

    def close(self) -> None: ...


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
