"""Counts over time, by the minute and by the quarter of an hour, and heat maps by the hour."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.analytics.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S, Step
from headcount.settings.server import DETAIL_DAYS, HISTORY_DAYS
from headcount.store.database import Database

HEAT_ROWS, HEAT_COLUMNS = 36, 64
WHOLE_PICTURE = ""
Heat = NDArray[np.float32]

_ADD = """
    INSERT INTO history SELECT id, ?, ?, ?, ?, ?, ?, ? FROM series WHERE camera = ? AND shape = ?
    ON CONFLICT DO UPDATE SET
        observed_s = observed_s + excluded.observed_s, people_s = people_s + excluded.people_s,
        peak = max(peak, excluded.peak), came = came + excluded.came, went = went + excluded.went
"""


@dataclass(slots=True)
class Tally:
    """What was seen in a period. `people_s` is the count summed over the seconds observed."""

    observed_s: float = 0.0
    people_s: float = 0.0
    peak: int = 0
    came: int = 0
    went: int = 0

    def add(self, observed_s: float, people_s: float, peak: int, came: int, went: int) -> None:
        self.observed_s += observed_s
        self.people_s += people_s
        self.peak = max(self.peak, peak)
        self.came += came
        self.went += went


class Retention(NamedTuple):
    history_days: float = HISTORY_DAYS
    detail_days: float = DETAIL_DAYS


class History:
    """A series belongs to a camera and a shape: a zone's or line's key, or `WHOLE_PICTURE`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, minutes: Mapping[tuple[str, str, int], Tally], heat: Mapping[tuple[str, int], Heat]
    ) -> None:
        """Take tallies by (camera, shape, start), and heat by (camera, start): all, or none."""
        rows = [
            (step_s, start - start % step_s, *astuple(tally), camera, shape)
            for (camera, shape, start), tally in minutes.items()
            for step_s in (MINUTE_S, QUARTER_S)
        ]
        with self._database.transaction() as database:
            series = {key[:2] for key in minutes}
            database.executemany("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)", series)
            database.executemany(_ADD, rows)
            for key, cells in heat.items():
                query = "SELECT cells FROM heat WHERE camera = ? AND start = ?"
                total = sum((unpacked(blob) for (blob,) in database.execute(query, key)), cells)
                blob = packed(total)
                database.execute("REPLACE INTO heat VALUES (?, ?, ?)", (*key, blob))

    def knows(self, camera: str, shape: str) -> bool:
        with self._database.transaction() as database:
            query = "SELECT 1 FROM series WHERE camera = ? AND shape = ?"
            return database.execute(query, (camera, shape)).fetchone() is not None

    def tallies(self, camera: str, shape: str, step: Step, edges: Sequence[int]) -> list[Tally]:
        """Give one for each period between the edges."""
        step_s = MINUTE_S if step == "minute" else QUARTER_S
        with self._database.transaction() as database:
            rows = database.execute(
                "SELECT start, observed_s, people_s, peak, came, went FROM history"
                " WHERE series = (SELECT id FROM series WHERE camera = ? AND shape = ?)"
                " AND step = ? AND start >= ? AND start < ? ORDER BY start",
                (camera, shape, step_s, edges[0], edges[-1]),
            ).fetchall()
        return summed(rows, edges)

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        """Give the seconds that people stood in each cell, in the hours that overlap the span."""
        with self._database.transaction() as database:
            query = "SELECT cells FROM heat WHERE camera = ? AND start > ? AND start < ?"
            rows = database.execute(query, (camera, first_s - HOUR_S, last_s)).fetchall()
        return sum((unpacked(blob) for (blob,) in rows), no_heat())

    def series(self) -> list[tuple[str, str]]:
        with self._database.transaction() as database:
            return database.execute("SELECT camera, shape FROM series").fetchall()

    def periods(self, camera: str, shape: str) -> list[tuple[int, int, Tally]]:
        """Give all of a series, as (step in seconds, start, tally)."""
        with self._database.transaction() as database:
            rows = database.execute(
                "SELECT step, start, observed_s, people_s, peak, came, went FROM history"
                " WHERE series = (SELECT id FROM series WHERE camera = ? AND shape = ?)",
                (camera, shape),
            ).fetchall()
        return [(step_s, start, Tally(*figures)) for step_s, start, *figures in rows]

    def heat_maps(self, camera: str) -> list[tuple[int, Heat]]:
        with self._database.transaction() as database:
            query = "SELECT start, cells FROM heat WHERE camera = ?"
            return [(start, unpacked(blob)) for start, blob in database.execute(query, (camera,))]

    def expire(self, retention: Retention, now_s: float) -> Iterator[None]:
        """Delete what is too old, a series for each item, so that others can write in between."""
        coarse_s, fine_s = (now_s - DAY_S * days for days in (retention[0], min(retention)))
        with self._database.transaction() as database:
            series = database.execute("SELECT id, camera FROM series").fetchall()
        for number, camera in series:
            with self._database.transaction() as database:
                database.executemany(
                    "DELETE FROM history WHERE series = ? AND step = ? AND start <= ?",
                    [
                        (number, MINUTE_S, fine_s - MINUTE_S),
                        (number, QUARTER_S, coarse_s - QUARTER_S),
                    ],
                )
                query = "DELETE FROM heat WHERE camera = ? AND start <= ?"
                database.execute(query, (camera, fine_s - HOUR_S))
                database.execute(
                    "DELETE FROM series WHERE id = :id"
                    " AND NOT EXISTS (SELECT 1 FROM history WHERE series = :id)"
                    " AND NOT EXISTS (SELECT 1 FROM heat WHERE camera = :camera)",
                    {"id": number, "camera": camera},
                )
            yield


def summed(rows: Iterable[tuple[Any, ...]], edges: Sequence[int]) -> list[Tally]:
    """Sum rows of a start and a tally's fields, in order of time, between each two edges."""
    tallies, period = [Tally() for _ in edges[1:]], 0
    for start, *figures in rows:
        while start >= edges[period + 1]:
            period += 1
        tallies[period].add(*figures)
    return tallies


def packed(cells: Heat) -> bytes:
    return zlib.compress(cells.astype("<f4").tobytes())


def no_heat() -> Heat:
    return np.zeros((HEAT_ROWS, HEAT_COLUMNS), np.float32)


def unpacked(blob: bytes) -> Heat:
    return np.frombuffer(zlib.decompress(blob), "<f4").reshape(HEAT_ROWS, HEAT_COLUMNS)
