"""Writes made-up history of a door into a data folder, before a service opens it."""

from contextlib import closing
from datetime import timedelta

from headcount.history.history import HistoryBatch
from headcount.history.periods import QUARTER_S
from headcount.history.rollup import Rollup, Series
from headcount.store.sqlite.store import SqliteStore


def quarter(came, *, people=2, coverage=1.0):
    """A quarter of an hour in which as many left as came."""
    frames = round(5 * QUARTER_S * coverage)
    missed = 5 * QUARTER_S - frames
    return Rollup(QUARTER_S, people * QUARTER_S, people, came, came, frames, missed)


def write_footfall(folder, series, first, last, rollup_at):
    """`rollup_at` takes the start of a quarter of an hour, and gives None for a gap."""
    batch, moment = HistoryBatch(), first
    while moment < last:
        if rollup := rollup_at(moment):
            for each in series:
                batch.minutes[Series(*each), int(moment.timestamp())] = rollup
        moment += timedelta(seconds=QUARTER_S)
    with closing(SqliteStore(folder / "data")) as store:
        store.history.add(batch)
