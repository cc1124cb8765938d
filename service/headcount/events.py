"""What the service tells its store and its outputs: events, and updates of a camera's result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from typing_extensions import TypedDict

from headcount.results import FORMAT_VERSION, FrameResult, timestamp

if TYPE_CHECKING:
    from headcount.pipeline import Analysed

Event = dict[str, Any]


class AlertKey(NamedTuple):
    camera: str | None
    area: str | None
    alert: str


class Acknowledgement(TypedDict):
    """Who took on an alert that fired."""

    by: str
    time: str
    note: str


class Update(NamedTuple):
    """A camera's new result, which holds for `fresh_s`. Without one, the last no longer holds.

    A result that was too old by the time it was made has a `fresh_s` under 0. `analysed` holds
    the whole frame, so a sink that queues updates leaves it out.
    """

    camera: str
    result: FrameResult | None = None
    json: str = ""
    fresh_s: float = 0.0
    crossings: Sequence[Event] = ()
    analysed: "Analysed | None" = None


def new_event(number: int, kind: str, time_s: float, **details: object) -> Event:
    heading = {"version": FORMAT_VERSION, "id": number, "type": kind, "time": timestamp(time_s)}
    return heading | details


def crossing(result: FrameResult, line: str, direction: str, track: int | None) -> Event:
    """A crossing has no `id`: it goes out with its result, and is not among the kept events."""
    moment = {"camera": result["camera"], "time": result["time"], "frame": result["frame"]}
    heading = {"version": FORMAT_VERSION, "type": "crossing"}
    return {**heading, **moment, "line": line, "direction": direction, "track": track}
