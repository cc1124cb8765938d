"""What history is made of: series, their rollups for a period, and heat maps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from headcount.analytics.shapes import Move, key_of
from headcount.history.stays import Stay, merged
from headcount.results import FrameResult
from headcount.settings.camera import CameraSettings

HEAT_ROWS, HEAT_COLUMNS = 36, 64
Heat = NDArray[np.float32]


class Series(NamedTuple):
    """A camera's whole picture, or with a `kind` of `zone` or `line`, the shape of that `id`.

    An area's count has the `kind` `area`, and no camera. The trips from one zone to another have
    the `kind` `flow`, and an `id` such as `gate>hall`.
    """

    camera: str
    kind: Literal["", "zone", "line", "area", "flow"] = ""
    id: str = ""

    @classmethod
    def of_area(cls, area: str) -> Self:
        return cls("", "area", area)


@dataclass(slots=True)
class Rollup:
    """What was seen in a period.

    Attributes:
        people_s: The count, summed over the seconds observed.
        frames, missed: How many frames were analysed, and how many more should have been.
        staff: The crossings of staff, which `came` and `went` leave out.
        stays: The lengths of the visits to a zone that ended, or of a flow's trips.
    """

    observed_s: float = 0.0
    people_s: float = 0.0
    peak: int = 0
    came: int = 0
    went: int = 0
    frames: int = 0
    missed: int = 0
    staff: int = 0
    stays: tuple[Stay, ...] = ()

    def add(self, other: "Rollup") -> None:
        self.observed_s += other.observed_s
        self.people_s += other.people_s
        self.peak = max(self.peak, other.peak)
        self.came += other.came
        self.went += other.went
        self.frames += other.frames
        self.missed += other.missed
        self.staff += other.staff
        if other.stays:
            self.stays = merged(self.stays + other.stays)

    @property
    def coverage(self) -> float | None:
        due = self.frames + self.missed
        return self.frames / due if due else None


# Those that are numbers.
FIELDS = tuple(each.name for each in fields(Rollup) if each.name != "stays")
values_of = attrgetter(*FIELDS)


def series_of(camera: CameraSettings) -> list[Series]:
    shapes = *map(key_of, camera.zones), *map(key_of, camera.lines)
    return [Series(camera.id), *(Series(camera.id, *shape) for shape in shapes)]


def rollups_of(result: FrameResult, moves: Sequence[Move], lasts_s: float) -> dict[Series, Rollup]:
    """Take a result that stands for `lasts_s`."""
    whole = Series(camera := result["camera"])
    counts = {whole: result["count"]} | {Series(camera, "line", n): 0 for n in result["lines"]}
    counts |= {Series(camera, "zone", n): zone["count"] for n, zone in result["zones"].items()}
    ways = Counter((Series(camera, *shape), way) for shape, way, _ in moves)
    ways.update([(whole, way) for series, way in ways.elements() if series.kind == "line"])
    rollups = {
        s: Rollup(lasts_s, n * lasts_s, n, ways[s, "in"], ways[s, "out"], 1, 0, ways[s, "staff"])
        for s, n in counts.items()
    }
    for shape, _, stay_s in moves:
        if stay_s is not None:
            rollups[Series(camera, *shape)].stays += (Stay(stay_s),)
    return rollups


def no_heat() -> Heat:
    return np.zeros((HEAT_ROWS, HEAT_COLUMNS), np.float32)


def heat_of(places: NDArray[np.float64], lasts_s: float) -> Heat | None:
    """Take (x, y) rows in fractions of the picture. Give None if none is inside it."""
    places, heat = places[((places >= 0) & (places < 1)).all(1)], no_heat()
    np.add.at(heat, tuple((places[:, ::-1] * heat.shape).astype(int).T), lasts_s)
    return heat if len(places) else None
