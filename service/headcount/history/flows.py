"""The history of trips between zones. Each ordered pair of zones is a series of its own."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from headcount.analytics.trips import Trip
from headcount.history.history import History
from headcount.history.rollup import Rollup, Series
from headcount.history.stays import Stay, dwell_s


class ZoneFlow(NamedTuple):
    origin: str
    destination: str
    people: int
    median_s: float


def rollup_of_trip(camera: str, trip: Trip) -> dict[Series, Rollup]:
    return {_series(camera, *trip[:2]): Rollup(came=1, stays=(Stay(trip.travel_s),))}


def flows(
    history: History, camera: str, zones: Sequence[str], edges: Sequence[int]
) -> list[ZoneFlow]:
    """Give the pairs with a trip that ended between two edges of quarters, the busiest first."""
    found = []
    for pair in permutations(zones, 2):
        if history.knows(series := _series(camera, *pair)):
            rollups = history.rollups(series, "quarter", edges)
            if people := int(rollups.column("came")[0]):
                found.append(ZoneFlow(*pair, people, float(dwell_s(rollups.stays, 1)[1, 0])))
    return sorted(found, key=lambda each: -each.people)


def _series(camera: str, origin: str, destination: str) -> Series:
    return Series(camera, "flow", f"{origin}>{destination}")
