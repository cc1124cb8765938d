"""Copies a single machine's database into a fleet."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from headcount.analytics.periods import DAY_S
from headcount.fleet.areas import FleetAreas
from headcount.fleet.catalogue import Catalogue
from headcount.fleet.history import FleetHistory
from headcount.fleet.journal import FleetJournal
from headcount.fleet.link import Link
from headcount.fleet.records import Numbers
from headcount.outputs.redis_writes import Command
from headcount.runtime.alerts import standing
from headcount.store.database import Database
from headcount.store.history import History, Retention, Tally
from headcount.store.journal import Journal
from headcount_models.errors import HeadcountError

_NAMED_CLASHES = 10


class Moved(NamedTuple):
    cameras: int
    areas: int
    series: int
    events: int


def migrate(
    database: Database, catalogue: Catalogue, retention: Retention, most: int, *, dry_run: bool
) -> Moved:
    """The cameras go last and as one, so a run that was cut off can be repeated."""
    link, cameras, areas = catalogue.link, database.cameras(), database.areas()
    history, journal, counters = History(database), Journal(database), database.counters()
    # These include the cameras of the config file, and deleted ones. No camera's id has a colon.
    counted = {name for name, _ in counters if ":" not in name} | {each.id for each in cameras}
    fleet_journal = FleetJournal(link)
    events = journal.events() if fleet_journal.next_id() == 1 else []

    def check() -> None:
        listed = catalogue.cameras()
        clashes = sorted((counted & listed.keys()) | ({a.id for a in areas} & {*catalogue.areas()}))
        if clashes:
            named = ", ".join(clashes[:_NAMED_CLASHES])
            raise HeadcountError(f"the fleet already has {named}; nothing was moved")
        if len(listed) + len(cameras) > most:
            raise HeadcountError(f"there may be at most {most} cameras; nothing was moved")

    def decide() -> list[Command]:
        check()
        commands = [*map(catalogue.saving, cameras), *map(catalogue.saving, areas)]
        commands += _numbers(link, counted, counters, journal)
        commands += _doors(catalogue, journal)
        if events:
            commands += [
                *fleet_journal.saving(events),
                fleet_journal.saving_alerts(standing(events)),
            ]
        return commands

    check()
    series = history.series()
    if not dry_run:
        target = FleetHistory(link, retention)
        for camera, shape in series:
            link.run(list(_days(history, target, camera, shape)))
        for camera in {camera for camera, _ in series}:
            link.run([target.saving_heat(camera, *each) for each in history.heat_maps(camera)])
        catalogue.change(decide)
    return Moved(len(cameras), len(areas), len(series), len(events))


def _numbers(
    link: Link, cameras: set[str], counters: dict[tuple[str, str], int], journal: Journal
) -> Iterator[Command]:
    for name in cameras:
        # The fleet may have had a camera of this id, and deleted it.
        earlier = Numbers.parse(*link.call(*Numbers.reading(link, name)))
        frame = max(earlier.frame, counters.get((name, "frame"), 0))
        track = max(earlier.track, counters.get((name, "track"), 0))
        yield Numbers(frame, track, journal.totals(name)).saving(link, name)
    for (owner, kind), upcoming in counters.items():
        if kind == "person":
            yield "HINCRBY", link.key("persons"), owner.removeprefix("group:"), upcoming


def _doors(catalogue: Catalogue, journal: Journal) -> Iterator[Command]:
    for owner in journal.owners():
        if (area := owner.removeprefix("area:")) != owner and area not in catalogue.areas():
            yield FleetAreas(catalogue).saving_totals(area, journal.totals(owner)["doors"])


def _days(history: History, target: FleetHistory, camera: str, shape: str) -> Iterator[Command]:
    days: dict[tuple[int, int], dict[int, Tally]] = defaultdict(dict)
    for step_s, start, tally in history.periods(camera, shape):
        days[step_s, start // DAY_S][start] = tally
    for (step_s, _), tallies in days.items():
        starts = range(min(tallies), max(tallies) + 1, step_s)
        run = [tallies.get(start) or Tally() for start in starts]
        yield from target.saving((camera, shape, step_s, starts[0]), run)
