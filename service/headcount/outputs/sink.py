"""What every output is. `app.py` has the list of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prometheus_client.core import Metric

from headcount.analytics.area import AreaFigures
from headcount.events import AlertKey, Event, Update
from headcount.results import Totals
from headcount.settings.area import AreaSettings
from headcount.status import CameraEntry
from headcount.store.protocols import Store


class AreaEntry(NamedTuple):
    settings: AreaSettings
    figures: AreaFigures
    totals: Totals
    read_only: bool


class Term(NamedTuple):
    """One process's time as the leader. Its `store` takes writes only while that lasts."""

    store: Store
    first_event: int

    def is_current(self) -> bool:
        """It asks the store, so call it from the sink's own thread."""
        return self.store.outputs.write({})


class Overview(NamedTuple):
    """How everything stands. An alert that fires has its event."""

    cameras: Sequence[CameraEntry]
    areas: Sequence[AreaEntry]
    alerts: Mapping[AlertKey, Event | None]
    term: Term


class Sink:
    """Its methods are called while cameras are analysed, so none may wait for the network."""

    def on_result(self, update: Update) -> None:
        """Hear of a camera that this process runs."""

    def on_crossings(self, crossings: Sequence[Event]) -> None:
        """Hear of such a camera's crossings, once the store has taken their totals."""

    def on_event(self, event: Event) -> None:
        """Hear of an alert or a change of status. In a fleet, only the leader hears of them all."""

    def on_overview(self, overview: Overview) -> None:
        """Hear of all cameras and areas, several times a second. In a fleet, the leader does."""

    def metrics(self) -> Iterable[Metric]:
        return ()

    def close(self) -> None:
        """Send what still waits, for a bounded time."""
