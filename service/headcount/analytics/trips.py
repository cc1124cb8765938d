"""Finds the tracks that go from one zone to another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely

from headcount.analytics.lines import CLEARANCE_SIZES, FORGET_AFTER_S
from headcount.analytics.zones import Visit
from headcount.detections import Detections
from headcount.settings.shapes import Zone


class Trip(NamedTuple):
    """`travel_s` runs from the last moment in the `origin` to the first in the `destination`."""

    origin: str
    destination: str
    travel_s: float


@dataclass(slots=True)
class _Itinerary:
    """One track's zones.

    Attributes:
        inside_s: When it was last inside each zone that it has visited.
        sides: For each pair of those, the one that it is taken to be at.
    """

    seen_s: float = 0.0
    inside_s: dict[str, float] = field(default_factory=dict)
    sides: dict[frozenset[str], str] = field(default_factory=dict)

    def advance(
        self, now: Mapping[str, Visit], is_clear: Callable[[str], bool], pts_s: float
    ) -> list[Trip]:
        """Take the track's visits in this frame, by zone."""
        trips = []
        for (origin, left_s), (destination, visit) in product(self.inside_s.items(), now.items()):
            pair = frozenset((origin, destination))
            if destination not in self.inside_s:
                self.sides[pair] = origin
            side = self.sides.get(pair)
            if origin not in now and side != destination and is_clear(origin):
                self.sides[pair] = destination
                # Someone who was first seen in both zones has come from neither.
                if side:
                    trips.append(Trip(origin, destination, max(visit.first_s - left_s, 0)))
        self.seen_s = pts_s
        self.inside_s |= dict.fromkeys(now, pts_s)
        return trips


class TripCounter:
    """Each pair of zones is counted by itself, so other zones on the way change nothing."""

    def __init__(self, zones: Sequence[Zone]) -> None:
        self.zones = {zone.id: zone for zone in zones}
        self._tracks: dict[int, _Itinerary] = {}

    def update(
        self,
        people: Detections,
        visiting: Mapping[str, Mapping[int, Visit]],
        size: tuple[int, int],
        pts_s: float,
    ) -> list[Trip]:
        """`visiting` has the visits of those who are inside now, by zone and track."""
        here: dict[int, dict[str, Visit]] = {}
        for zone, visits in visiting.items():
            for track, visit in visits.items():
                here.setdefault(track, {})[zone] = visit
        tracks = {t: its for t, its in self._tracks.items() if pts_s - its.seen_s < FORGET_AFTER_S}
        trips = []
        for row, track in enumerate(people.track.tolist()):
            if not (its := tracks.get(track)):
                if track not in here:
                    continue
                its = tracks[track] = _Itinerary()
            is_clear = partial(self._is_clear, people, row, size)
            trips += its.advance(here.get(track, {}), is_clear, pts_s)
        self._tracks = tracks
        return trips

    def _is_clear(self, people: Detections, row: int, size: tuple[int, int], zone: str) -> bool:
        """As at a line, someone who stands on the edge between two zones has not left either."""
        outline = shapely.Polygon(np.multiply(self.zones[zone].points, size))
        distance_px = outline.distance(shapely.Point(people.at(self.zones[zone].anchor)[row]))
        return bool(distance_px >= CLEARANCE_SIZES * people.size[row])
