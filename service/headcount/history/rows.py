"""The rows of history, and what a store must do with them: put, get and delete."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from headcount.analytics.geometry import Floats
from headcount.history.crossings import Crossing
from headcount.history.rollup import Heat, Rollup, Series
from headcount.history.sales import SalesRows
from headcount.history.stays import StayRecords
from headcount.results import CameraTotals


class Span(NamedTuple):
    """The periods of one length that start from `first_s` up to, but not at, `last_s`.

    Of a store that keeps hours, `only` may ask for just the periods with those starts.
    """

    series: Series
    step_s: int
    first_s: int
    last_s: int
    only: tuple[int, ...] = ()


class Period(NamedTuple):
    series: Series
    step_s: int
    start_s: int

    @property
    def span(self) -> Span:
        return Span(*self, self.start_s + self.step_s)


class Rows(NamedTuple):
    """What is stored of a span. A row of `numbers` is a start, and then a rollup's `FIELDS`.

    `stays` may reach beyond the span.
    """

    numbers: Floats
    stays: StayRecords


@dataclass
class Write:
    """Rows that replace those stored, so that a write which is repeated changes nothing.

    Heat maps are by camera and hour. Crossings and totals are by camera.
    """

    rollups: Mapping[Period, Rollup] = field(default_factory=dict)
    heat: Mapping[tuple[str, int], Heat] = field(default_factory=dict)
    crossings: Mapping[str, Sequence[Crossing]] = field(default_factory=dict)
    totals: Mapping[str, CameraTotals] = field(default_factory=dict)


class Deletion(NamedTuple):
    """What ends after `after_s` and by `until_s`. A number as `kind` is the step of rollups."""

    kind: int | Literal["heat", "crossings"]
    after_s: float
    until_s: float


class HistoryRows(Protocol):
    """A store's side of history. It passes over a row that is damaged."""

    @property
    def sales(self) -> SalesRows: ...

    def put(self, write: Write) -> None:
        """Write all of it, or none."""

    def get(self, spans: Sequence[Span]) -> list[Rows]: ...

    def heat_maps(self, camera: str, hours: range) -> dict[int, Heat]: ...

    def crossings(self, camera: str, ids: range, line: str | None) -> Iterator[Crossing]:
        """Give those of a line, or of all, in the order of their ids and a few at a time."""

    def series(self) -> list[Series]: ...

    def knows(self, series: Series) -> bool: ...

    def delete(self, deletions: Sequence[Deletion]) -> Iterator[None]:
        """Delete a little for each item, so that others can write in between."""

    def notes(self) -> Mapping[str, float]:
        """Give the numbers that were noted, such as the retention. A damaged one is NaN."""

    def note(self, numbers: Mapping[str, float]) -> None: ...
