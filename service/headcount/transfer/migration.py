"""Copies a single machine's database into a fleet."""

import time
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from headcount.access.accounts import revised
from headcount.history.retention import copy_retention
from headcount.store.protocols import KEPT_CHANGES, Edit
from headcount.store.redis.history import saving_totals
from headcount.store.redis.store import RedisStore
from headcount.store.redis.writes import Command
from headcount.store.sqlite.store import SqliteStore
from headcount_models.errors import HeadcountError

_NAMED_CLASHES = 10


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
            commands.append(fleet.events.saving_alerts(alerts := source.events.alerts()))
            ids = [each["id"] for each in (*events, *alerts.values()) if each]
            commands += starmap(
                fleet.acknowledgements.saving, source.acknowledgements.of(ids).items()
            )
        return commands

    check()
    series = source.history.rows.series()
    if not dry_run:
        for name, model in source.models.listed().items():
            fleet.models.add(model, source.models.archive(name) or b"")
        _copy_access(source, fleet)
        copy_retention(source.history.rows, fleet.history.rows, time.time())
        source.history.copy_to(fleet.history.rows)
        fleet.catalogue.transact(decide)
    return Moved(len(cameras), len(areas), len(series), len(events))


def _copy_access(source: SqliteStore, fleet: RedisStore) -> None:
    """The fleet's own users and keys stay as they are."""
    accounts = source.access.accounts()
    fleet.access.change_accounts(lambda its_own: {**accounts, **its_own, **revised()})
    if not fleet.access.changes(None, 1):
        changes = reversed(source.access.changes(None, KEPT_CHANGES))
        fleet.access.add_changes([record for _, record in changes])


def _totals(source: SqliteStore, fleet: RedisStore, cameras: set[str]) -> Iterator[Command]:
    if not fleet.catalogue.cameras():
        yield from fleet.outputs.saving(source.outputs.read())
    for name in cameras:
        # The fleet may have had a camera of this id, and deleted it.
        ledger, (frame, track) = source.ledger(name), fleet.totals.counters(name)
        numbers = max(frame, ledger.frames.upcoming), max(track, ledger.tracks.upcoming)
        yield fleet.totals.saving(name, *numbers)
        yield saving_totals(fleet.client, name, ledger.totals)
    for (owner, kind), upcoming in source.counters.upcoming().items():
        if kind == "person":
            yield "HINCRBY", fleet.client.key("persons"), owner.removeprefix("group:"), upcoming
    for area in source.totals.areas.keys() - fleet.catalogue.areas().keys():
        yield fleet.totals.saving_area(area, source.totals.areas[area])
