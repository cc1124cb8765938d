"""History in the database: a row for each series and period, and for each heat map."""

import math
import sqlite3
from collections.abc import Iterator, Sequence

from headcount.analytics.periods import HOUR_S, MINUTE_S, Step, stored_step_s
from headcount.analytics.tally import FIELDS, Heat, Series, Tally, no_heat, summed, values_of
from headcount.store.buffer import HistoryBatch
from headcount.store.protocols import Retention
from headcount.store.records import packed, unpacked
from headcount.store.sqlite.database import Database

_SERIES = "(SELECT id FROM series WHERE camera = ? AND shape = ?)"
_COLUMNS = ", ".join(FIELDS)
_SUMS = ", ".join(f"{name} = {name} + excluded.{name}" for name in FIELDS if name != "peak")
_ADD = f"""
    INSERT INTO history (series, step, start, {_COLUMNS})
    VALUES ({_SERIES}, ?, ?{", ?" * len(FIELDS)})
    ON CONFLICT DO UPDATE SET peak = max(peak, excluded.peak), {_SUMS}
"""


class SqliteHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, batch: HistoryBatch) -> None:
        rows = [
            (series.camera, series.shape, step_s, start, *values_of(tally))
            for (series, step_s, start), tally in batch.periods().items()
        ]
        with self._database.transaction() as database:
            series = {row[:2] for row in rows}
            database.executemany("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)", series)
            database.executemany(_ADD, rows)
            for (camera, hour), cells in batch.heat.items():
                total = sum(self._heat_maps(database, camera, hour, hour + 1).values(), cells)
                database.execute(
                    "REPLACE INTO heat VALUES (?, ?, ?)", (camera, hour, packed(total))
                )

    def knows(self, series: Series) -> bool:
        with self._database.transaction() as database:
            row = database.execute(f"SELECT {_SERIES}", (series.camera, series.shape)).fetchone()
        return row[0] is not None

    def tallies(self, series: Series, step: Step, edges: Sequence[int]) -> list[Tally]:
        return summed(self.periods(series, stored_step_s(step), edges[0], edges[-1]), edges)

    def periods(
        self, series: Series, step_s: int, first_s: float = 0, last_s: float = math.inf
    ) -> list[tuple[int, Tally]]:
        """Give the stored ones, as (start, tally) in order of time."""
        with self._database.transaction() as database:
            rows = database.execute(
                f"SELECT start, {_COLUMNS} FROM history WHERE series = {_SERIES}"
                " AND step = ? AND start >= ? AND start < ? ORDER BY start",
                (series.camera, series.shape, step_s, first_s, last_s),
            ).fetchall()
        periods = []
        for start, *figures in rows:
            if {*map(type, figures)} <= {int, float} and math.isfinite(sum(figures)):
                periods.append((start, Tally(*figures)))
            else:
                key = series.camera, series.shape, step_s, start
                self._database.damaged.note(f"the row {key} of the table history")
        return periods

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
        return [Series.parse(*row) for row in rows]

    def expire(self, retention: Retention, now_s: float) -> Iterator[None]:
        horizons_s = retention.horizons_s(now_s)
        with self._database.transaction() as database:
            series = database.execute("SELECT id, camera FROM series").fetchall()
            database.execute("UPDATE expiry SET ran = ?", (now_s,))
            database.execute("DELETE FROM damaged_heat WHERE start <= ?", (horizons_s[MINUTE_S],))
        for number, camera in series:
            with self._database.transaction() as database:
                database.executemany(
                    "DELETE FROM history WHERE series = ? AND step = ? AND start <= ?",
                    [(number, step_s, end_s - step_s) for step_s, end_s in horizons_s.items()],
                )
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
