"""History in the database: a row for each series and period, heat map and crossing."""

import logging
import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from itertools import chain

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.buffer import HistoryBatch
from headcount.history.crossings import CROSSING, Crossing, first_id_at
from headcount.history.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S, Step, stored_step_s
from headcount.history.stays import STAY, StayRecords, merged
from headcount.history.tallies import Tallies
from headcount.history.tally import FIELDS, Heat, Series, no_heat, values_of
from headcount.store.protocols import Retention, StoreError
from headcount.store.records import (
    packed,
    packed_stays,
    read_series,
    shape_name,
    unpacked,
    unpacked_stays,
)
from headcount.store.sqlite.database import Database

_log = logging.getLogger(__name__)

# Hours repeat what quarters hold. They make a long query four times as fast.
_STEPS_S = MINUTE_S, QUARTER_S, HOUR_S
_CROSSINGS_AT_ONCE = 1000
_SERIES = "(SELECT id FROM series WHERE camera = ? AND shape = ?)"
_SPAN = f"WHERE series = {_SERIES} AND step = ? AND start >= ? AND start < ?"
_COLUMNS = ", ".join(FIELDS)
_SUMS = ", ".join(f"{name} = {name} + excluded.{name}" for name in FIELDS if name != "peak")
_ADD = f"""
    INSERT INTO history (series, step, start, {_COLUMNS})
    VALUES ({_SERIES}, ?, ?{", ?" * len(FIELDS)})
    ON CONFLICT DO UPDATE SET peak = max(peak, excluded.peak), {_SUMS}
"""
_SUM_HOURS = f"""
    INSERT INTO history (series, step, start, {_COLUMNS})
    SELECT series, {HOUR_S}, start - (start - ?) % {HOUR_S},
        {", ".join("max(peak)" if name == "peak" else f"sum({name})" for name in FIELDS)}
    FROM history WHERE series = ? AND step = {QUARTER_S} AND max({_COLUMNS}) < 1e15 GROUP BY 3
"""


class SqliteHistory:
    def __init__(self, database: Database) -> None:
        self._database = database
        query = "SELECT start % step FROM series CROSS JOIN history ON series = id WHERE step = ?"
        self._shift_s = 0
        # Damaged history must not keep the cameras from starting.
        with suppress(StoreError), database.transaction() as stored:
            (self._shift_s,) = stored.execute(f"{query} LIMIT 1", (HOUR_S,)).fetchone() or (0,)

    def align_hours(self, zone: tzinfo) -> None:
        """Let the stored hours be those of a zone, which may begin at half past in UTC.

        Call it before anything is added. Queries in another zone are right too, only slower.
        """
        shift_s = int(datetime(datetime.now(zone).year, 1, 1, tzinfo=zone).timestamp()) % HOUR_S
        if shift_s == self._shift_s:
            return
        _log.info("history is being summed into the hours of %s", zone)
        with suppress(StoreError):
            with self._database.transaction() as database:
                for number, *name in database.execute("SELECT * FROM series").fetchall():
                    self._sum_hours(database, number, read_series(*name), shift_s)
            self._shift_s = shift_s

    def add(self, batch: HistoryBatch) -> None:
        gains = batch.periods(_STEPS_S, self._shift_s)
        rows = [
            (series.camera, shape_name(series), step_s, start, *values_of(tally))
            for (series, step_s, start), tally in gains.items()
        ]
        with self._database.transaction() as database:
            series = {row[:2] for row in rows}
            database.executemany("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)", series)
            database.executemany(_ADD, rows)
            for (each, step_s, start), tally in gains.items():
                if tally.stays:
                    before = self._stays(database, each, step_s, start, start + step_s)
                    stays = merged([*before[["length_s", "visits"]].tolist(), *tally.stays])
                    row = each.camera, shape_name(each), step_s, start, packed_stays(start, stays)
                    database.execute(f"REPLACE INTO stays VALUES ({_SERIES}, ?, ?, ?)", row)
            for camera, crossings in batch.crossings.items():
                values = [(camera, *crossing) for crossing in crossings]
                database.executemany("REPLACE INTO crossings VALUES (?, ?, ?, ?, ?)", values)
            for (camera, hour), cells in batch.heat.items():
                total = sum(self._heat_maps(database, camera, hour, hour + 1).values(), cells)
                database.execute(
                    "REPLACE INTO heat VALUES (?, ?, ?)", (camera, hour, packed(total))
                )

    def knows(self, series: Series) -> bool:
        with self._database.transaction() as database:
            row = database.execute(
                f"SELECT {_SERIES}", (series.camera, shape_name(series))
            ).fetchone()
        return row[0] is not None

    def tallies(self, series: Series, step: Step, edges: Sequence[int]) -> Tallies:
        step_s = stored_step_s(step)
        if step_s == QUARTER_S and (np.asarray(edges) % HOUR_S == self._shift_s).all():
            step_s = HOUR_S
        span = series.camera, shape_name(series), step_s, edges[0], edges[-1]
        with self._database.transaction() as database:
            rows = database.execute(
                f"SELECT start, {_COLUMNS} FROM history {_SPAN}", span
            ).fetchall()
            stays = self._stays(database, series, *span[2:])
        return Tallies.summed(self._rows(series, step_s, rows), stays, edges)

    def days(self, series: Series, step_s: int) -> list[tuple[int, int]]:
        """Give the first and the last start that is stored in each day."""
        query = f"SELECT min(start), max(start) FROM history {_SPAN} GROUP BY start / {DAY_S}"
        with self._database.transaction() as database:
            span = series.camera, shape_name(series), step_s, 0, math.inf
            return database.execute(query, span).fetchall()

    def crossings(self, camera: str, ids: range) -> Iterator[Crossing]:
        first = ids.start
        while True:
            with self._database.transaction() as database:
                rows = database.execute(
                    "SELECT id, frame, line, direction FROM crossings"
                    " WHERE camera = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?",
                    (camera, first, ids.stop, _CROSSINGS_AT_ONCE),
                ).fetchall()
            if not rows:
                return
            sound, first = [], rows[-1][0] + 1
            for row in rows:
                name = f"the row {camera, row[0]} of the table crossings"
                with self._database.damaged.skipping(name):
                    sound.append(CROSSING.validate_python(row))
            yield from sound

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        return sum(self.heat_maps(camera, first_s, last_s).values(), no_heat())

    def heat_maps(
        self, camera: str, first_s: float = 0, last_s: float = math.inf
    ) -> dict[int, Heat]:
        with self._database.transaction() as database:
            return self._heat_maps(database, camera, first_s, last_s)

    def series(self) -> list[Series]:
        with self._database.transaction() as database:
            rows = database.execute("SELECT camera, shape FROM series").fetchall()
        return [read_series(*row) for row in rows]

    def expire(self, retention: Retention, now_s: float) -> Iterator[None]:
        horizons_s = retention.horizons_s(now_s)
        with self._database.transaction() as database:
            series = database.execute("SELECT id, camera FROM series").fetchall()
            database.execute("UPDATE expiry SET ran = ?", (now_s,))
            database.execute("DELETE FROM damaged_heat WHERE start <= ?", (horizons_s[MINUTE_S],))
        for number, camera in series:
            with self._database.transaction() as database:
                for table in ("history", "stays"):
                    database.executemany(
                        f"DELETE FROM {table} WHERE series = ? AND step = ? AND start <= ?",
                        [(number, step_s, end_s - step_s) for step_s, end_s in horizons_s.items()],
                    )
                query = "DELETE FROM crossings WHERE camera = ? AND id < ?"
                database.execute(query, (camera, first_id_at(horizons_s[MINUTE_S])))
                query = "DELETE FROM heat WHERE camera = ? AND start <= ?"
                database.execute(query, (camera, horizons_s[MINUTE_S] - HOUR_S))
                database.execute(
                    "DELETE FROM series WHERE id = :id"
                    " AND NOT EXISTS (SELECT 1 FROM history WHERE series = :id)"
                    " AND NOT EXISTS (SELECT 1 FROM heat WHERE camera = :camera)",
                    {"id": number, "camera": camera},
                )
            yield

    def expired_s(self) -> float | None:
        with self._database.transaction() as database:
            ran_s: float | None = database.execute("SELECT max(ran + 0) FROM expiry").fetchone()[0]
        return ran_s

    def _sum_hours(
        self, database: sqlite3.Connection, number: int, series: Series, shift_s: int
    ) -> None:
        for table in ("history", "stays"):
            database.execute(f"DELETE FROM {table} WHERE series = ? AND step = ?", (number, HOUR_S))
        database.execute(_SUM_HOURS, (shift_s, number))
        stays = self._stays(database, series, QUARTER_S, 0, 1 << 62)
        starts = stays["at"].astype(np.int64) * MINUTE_S
        hours, firsts = np.unique(starts - (starts - shift_s) % HOUR_S, return_index=True)
        for hour, its in zip(hours.tolist(), np.split(stays, firsts)[1:], strict=True):
            row = number, HOUR_S, hour, its.tobytes()
            database.execute("INSERT INTO stays VALUES (?, ?, ?, ?)", row)

    def _rows(self, series: Series, step_s: int, rows: list[tuple[object, ...]]) -> Floats:
        try:
            cells = np.fromiter(chain.from_iterable(rows), float)
        except ValueError:
            stored = chain.from_iterable(rows)
            cells = np.array(
                [each if type(each) in (int, float) else None for each in stored], float
            )
        numbers = cells.reshape(-1, 1 + len(FIELDS))
        sound = np.isfinite(numbers).all(1)
        for start in numbers[~sound, 0]:
            key = series.camera, shape_name(series), step_s, int(np.nan_to_num(start))
            self._database.damaged.note(f"the row {key} of the table history")
        kept: Floats = numbers[sound]
        return kept

    def _stays(
        self, database: sqlite3.Connection, series: Series, step_s: int, first_s: int, last_s: int
    ) -> StayRecords:
        span, damaged = (
            (series.camera, shape_name(series), step_s, first_s, last_s),
            self._database.damaged,
        )
        rows = database.execute(f"SELECT start, stays FROM stays {_SPAN}", span).fetchall()
        with suppress(ValueError, TypeError):
            return unpacked_stays(b"".join([blob for _, blob in rows]))
        sound = [np.empty(0, STAY)]
        for start, blob in rows:
            with damaged.skipping(f"the row {(*span[:3], start)} of the table stays"):
                sound.append(unpacked_stays(blob))
        return np.concatenate(sound)

    def _heat_maps(
        self, database: sqlite3.Connection, camera: str, first_s: float, last_s: float
    ) -> dict[int, Heat]:
        maps, query = (
            {},
            "SELECT start, cells FROM heat WHERE camera = ? AND start > ? AND start < ?",
        )
        for hour, blob in database.execute(query, (camera, first_s - HOUR_S, last_s)).fetchall():
            with self._database.damaged.skipping(f"the row {camera, hour} of the table heat"):
                maps[hour] = unpacked(blob)
            if hour not in maps:
                row = "FROM heat WHERE camera = ? AND start = ?"
                database.execute(f"INSERT INTO damaged_heat SELECT * {row}", (camera, hour))
                database.execute(f"DELETE {row}", (camera, hour))
        return maps
