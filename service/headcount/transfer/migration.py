"""Copies a single machine's database into a fleet."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from headcount.history.crossings import LAST_ID
from headcount.history.periods import Step, stored_step_s
from headcount.history.tally import Series
from headcount.store.protocols import Edit
from headcount.store.redis.crossings import lines_by_key
from headcount.store.redis.store import RedisStore
from headcount.store.redis.writes import Command
from headcount.store.sqlite.store import SqliteStore
from headcount_models.errors import HeadcountError

_NAMED_CLASHES = 10
_CROSSINGS_AT_ONCE = 10_000
_STORED_STEPS: tuple[Step, ...] = ("minute", "quarter")


class Moved(NamedTuple):
    cameras: int
    areas: int
    series: int
    events: int


def migrate(source: SqliteStore, fleet: RedisStore, most: int, *, dry_run: bool) -> Moved:
    """The cameras go last and as one, so a run that was cut off can be repeated."""
    cameras, areas = source.catalogue.cameras(), source.catalogue.areas()
    # These include the cameras of the config file, and deleted ones. No camera's id has a colon.
    counted = {name for name, _ in source.counters.upcoming() if ":" not in name} | {*cameras}
    events = [] if fleet.events.recent() else source.events.recent()

    def check() -> None:
        listed = fleet.catalogue.cameras()
        if clashes := sorted((counted & {*listed}) | ({*areas} & {*fleet.catalogue.areas()})):
            named = ", ".join(clashes[:_NAMED_CLASHES])
            raise HeadcountError(f"the fleet already has {named}; nothing was moved")
        if len(listed) + len(cameras) > most:
            raise HeadcountError(f"there may be at most {most} cameras; nothing was moved")

    def decide() -> list[Command]:
        check()
        saved = [each.settings for each in cameras.values()], [a.settings for a in areas.values()]
        commands = [each for kind in saved for each in fleet.catalogue.saving(Edit(kind))]
        commands += _totals(source, fleet, counted)
        if events:
            commands += fleet.events.saving(events)
            commands.append(fleet.events.saving_alerts(source.events.alerts()))
        return commands

    check()
    series = source.history.series()
    if not dry_run:
        for name, model in source.models.listed().items():
            fleet.models.add(model, source.models.archive(name) or b"")
        for each in series:
            fleet.client.run(list(_days(source, fleet, each)))
        for camera in {each.camera for each in series}:
            maps = source.history.heat_maps(camera).items()
            fleet.client.run([fleet.history.saving_heat(camera, *each) for each in maps])
            _copy_crossings(source, fleet, camera)
        fleet.catalogue.transact(decide)
    return Moved(len(cameras), len(areas), len(series), len(events))


def _totals(source: SqliteStore, fleet: RedisStore, cameras: set[str]) -> Iterator[Command]:
    if not fleet.catalogue.cameras():
        yield from fleet.outputs.saving(source.outputs.read())
    for name in cameras:
        # The fleet may have had a camera of this id, and deleted it.
        ledger, (frame, track) = source.ledger(name), fleet.totals.counters(name)
        numbers = max(frame, ledger.frames.upcoming), max(track, ledger.tracks.upcoming)
        yield fleet.totals.saving(name, *numbers, ledger.totals)
    for (owner, kind), upcoming in source.counters.upcoming().items():
        if kind == "person":
            yield "HINCRBY", fleet.client.key("persons"), owner.removeprefix("group:"), upcoming
    for area in source.totals.areas.keys() - fleet.catalogue.areas().keys():
        yield from fleet.totals.saving_area(area, source.totals.areas[area])


def _days(source: SqliteStore, fleet: RedisStore, series: Series) -> Iterator[Command]:
    for step in _STORED_STEPS:
        for first, last in source.history.days(series, step_s := stored_step_s(step)):
            day = source.history.tallies(series, step, range(first, last + 2 * step_s, step_s))
            yield from fleet.history.saving((series, step_s, first), list(day))


def _copy_crossings(source: SqliteStore, fleet: RedisStore, camera: str) -> None:
    crossings, begun = source.history.crossings(camera, range(LAST_ID)), set[str]()
    while some := list(islice(crossings, _CROSSINGS_AT_ONCE)):
        hours = lines_by_key(fleet.client, {camera: some})
        fleet.client.run([("APPEND" if key in begun else "SET", key, hours[key]) for key in hours])
        begun |= hours.keys()
