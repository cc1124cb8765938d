"""A frame's result, as every output gives it."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

FORMAT_VERSION = 1


class Head(TypedDict):
    """A head's centre and size in pixels of the displayed picture, from its top left.

    `foot` is where the person stands, in those pixels. With a measured floor, `floor_m` is that
    place in metres, or None above the horizon.
    """

    x: float
    y: float
    score: float
    size: float
    track: int | None
    foot: list[float]
    floor_m: NotRequired[list[float] | None]
    person: NotRequired[int | None]


Direction = Literal["in", "out"]
Totals = TypedDict("Totals", {"in": int, "out": int, "since": str | None})
CountedAs = Literal["in", "out", "staff"]
# The crossings of the last `span_s`, which is a minute once the line has been watched that long.
Flow = TypedDict("Flow", {"in": int, "out": int, "span_s": float})


class ShapeKey(NamedTuple):
    """A zone or a line of a camera."""

    kind: Literal["zone", "line"]
    id: str


class ShapeTotals(Totals):
    """A shape's running totals. A line's `heading_deg` is its direction when they were counted.

    Its `held` crossings wait for `min_stay_s`. They are here so that a restart loses none.
    """

    heading_deg: NotRequired[float]
    staff: NotRequired[int]
    held: NotRequired[dict[CountedAs, int]]


CameraTotals = Mapping[ShapeKey, ShapeTotals]


class ZoneCount(Totals):
    """`dwell_s` is the longest stay of those inside, and `mean_dwell_s` that of recent visits.

    `wait_s` is how long someone who joins now can expect to take, if the zone is a queue.
    """

    count: int
    dwell_s: float
    mean_dwell_s: float | None
    wait_s: float | None
    density: NotRequired[float | None]


class LineCount(Totals):
    """`staff` has the crossings of staff, both ways. `in` and `out` leave them out."""

    staff: int
    flow: Flow


class Visitors(TypedDict):
    """How many different people a group of cameras has seen."""

    group: str
    count: int
    since: str | None


class FrameResult(TypedDict):
    """What was found in one kept frame. `visitors` and each `person` come with a group.

    A recording that is analysed with rules has `alerts`: the events of those that fire or clear.
    """

    version: int
    camera: str
    frame: int
    source_frame: int | None
    pts: float
    time: str | None
    width: int
    height: int
    model: str
    counter: str
    count: int
    heads: list[Head]
    zones: dict[str, ZoneCount]
    lines: dict[str, LineCount]
    visitors: NotRequired[Visitors]
    alerts: NotRequired[list[dict[str, Any]]]


def position_of(result: FrameResult) -> int:
    """Give the number that labels and exports know a frame by."""
    return result["frame"] if result["source_frame"] is None else result["source_frame"]


def to_json(record: object) -> str:
    return json.dumps(record, separators=(",", ":"), allow_nan=False)


def timestamp(epoch_s: float) -> str:
    moment = datetime.fromtimestamp(epoch_s, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def elapsed(seconds: float, decimals: int = 0) -> str:
    """Write a time from the start of a recording as h:mm:ss."""
    minutes, seconds = divmod(round(seconds, decimals), 60)
    width = 3 + decimals if decimals else 2
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:0{width}.{decimals}f}"
