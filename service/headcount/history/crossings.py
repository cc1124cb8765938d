"""A single crossing of a line, as the stores keep it."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pydantic import TypeAdapter

from headcount.results import Direction
from headcount.settings.fields import Identifier

_IDS_PER_MS = 1000
# JavaScript holds whole numbers up to this, which is in the year 2255.
LAST_ID = 2**53
_EPOCH = datetime.fromtimestamp(0, UTC)


class Crossing(NamedTuple):
    """Its `id` is its time in milliseconds, and then three digits that tell it from others."""

    id: int
    frame: int
    line: Identifier
    direction: Direction
    track: int | None = None

    @property
    def time_s(self) -> float:
        return self.id // _IDS_PER_MS / 1000


CROSSING = TypeAdapter(Crossing)


def first_id_at(time_s: float) -> int:
    """It rounds as a result's `time` does."""
    return (datetime.fromtimestamp(time_s, UTC) - _EPOCH) // timedelta(milliseconds=1) * _IDS_PER_MS


def next_id(time_s: float, last_id: int) -> int:
    """Ids rise, unless the clock was set back by more than a second."""
    first = first_id_at(time_s)
    return last_id + 1 if first <= last_id < first_id_at(time_s + 1) else first
