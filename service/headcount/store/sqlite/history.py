"""History's rows in the database: one for each series and period, heat map and crossing."""

import json
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.crossings import CROSSING, Crossing, first_id_at
from headcount.history.periods import HOUR_S
from headcount.history.rollup import FIELDS, Heat, Series, values_of
from headcount.history.rows import Deletion, Rows, Span, Write
from headcount.history.stays import STAY, StayRecords
from headcount.store import records
from headcount.store.records import shape_name
from headcount.store.sqlite.database import Database
from headcount.store.sqlite.sales import SqliteSales

_CROSSINGS_AT_ONCE = 1000
_SERIES = "(SELECT id FROM series WHERE camera = ? AND shape = ?)"
_SPAN = f"WHERE series = {_SERIES} AND step = ? AND start >= ? AND start < ?"
_SOME = f"WHERE series = {_SERIES} AND step = ? AND start IN (SELECT value FROM json_each(?))"
_COLUMNS = ", ".join(FIELDS)
_PUT = f"""
    REPLACE INTO history (series, step, start, {_COLUMNS})
    VALUES ({_SERIES}, ?, ?{", ?" * len(FIELDS)})
"""
_DELETE_UNUSED = """
    DELETE FROM series WHERE id = :id AND NOT EXISTS (SELECT 1 FROM history WHERE series = :id)
    AND NOT EXISTS (SELECT 1 FROM heat WHERE camera = :camera)
"""
# A camera, a `shape_name`, a step, and the bounds of a span.
_Key = tuple[str, str, int, int, int]


class SqliteRows:
    def __init__(self, database: Database) -> None:
        self._database, self._damaged = database, database.damaged
        self.sales = SqliteSales(database)

    def put(self, write: Write) -> None:
        rollups = {
            (series.camera, shape_name(series), step_s, start_s): rollup
            for (series, step_s, start_s), rollup in write.rollups.items()
        }
        rows = {
            "INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)": {key[:2] for key in rollups},
            _PUT: [(*key, *values_of(rollup)) for key, rollup in rollups.items()],
            f"REPLACE INTO stays VALUES ({_SERIES}, ?, ?, ?)": [
                (*key, records.packed_stays(key[-1], rollup.stays))
                for key, rollup in rollups.items()
                if rollup.stays
            ],
            "REPLACE INTO heat VALUES (?, ?, ?)": [
                (*key, records.packed(cells)) for key, cells in write.heat.items()
            ],
            "REPLACE INTO crossings VALUES (?, ?, ?, ?, ?, ?)": [
                (camera, *each) for camera, its in write.crossings.items() for each in its
            ],
            "DELETE FROM totals WHERE owner = ?": [(camera,) for camera in write.totals],
            "INSERT INTO totals VALUES (?, ?)": [
                (camera, records.totals_record(its)) for camera, its in write.totals.items() if its
            ],
        }
        with self._database.transaction() as database:
            for statement, values in rows.items():
                database.executemany(statement, values)

    def get(self, spans: Sequence[Span]) -> list[Rows]:
        keys: list[_Key] = [(s.series.camera, shape_name(s.series), *s[1:4]) for s in spans]
        queries = f"SELECT start, {_COLUMNS} FROM history", "SELECT start, stays FROM stays"
        asked = [
            (_SOME, (*key[:3], json.dumps(span.only))) if span.only else (_SPAN, key)
            for key, span in zip(keys, spans, strict=True)
        ]
        with self._database.transaction() as database:
            found = [
                [database.execute(f"{query} {where}", values).fetchall() for query in queries]
                for where, values in asked
            ]
        return [
            Rows(self._numbers(key, numbers), self._stays(key, stays))
            for key, (numbers, stays) in zip(keys, found, strict=True)
        ]

    def heat_maps(self, camera: str, hours: range) -> dict[int, Heat]:
        maps, span = {}, (camera, hours.start, hours.stop)
        query = "SELECT start, cells FROM heat WHERE camera = ? AND start >= ? AND start < ?"
        with self._database.transaction() as database:
            for hour, blob in database.execute(query, span).fetchall():
                with self._damaged.skipping(f"the row {camera, hour} of the table heat"):
                    maps[hour] = records.unpacked(blob)
                if hour not in maps:
                    row = "FROM heat WHERE camera = ? AND start = ?"
                    database.execute(f"INSERT INTO damaged_heat SELECT * {row}", (camera, hour))
                    database.execute(f"DELETE {row}", (camera, hour))
        return maps

    def crossings(self, camera: str, ids: range, line: str | None) -> Iterator[Crossing]:
        # Left to itself, SQLite may read the crossings of every line to find those of one.
        of_line = "INDEXED BY crossings_by_line WHERE line = :line AND" if line else "WHERE"
        query = (
            f"SELECT id, frame, line, direction, track FROM crossings {of_line} camera = :camera"
            f" AND id >= :first AND id < :end ORDER BY id LIMIT {_CROSSINGS_AT_ONCE}"
        )
        asked = {"camera": camera, "line": line, "first": ids.start, "end": ids.stop}
        while True:
            with self._database.transaction() as database:
                rows = database.execute(query, asked).fetchall()
            if not rows:
                return
            sound, asked["first"] = [], rows[-1][0] + 1
            for row in rows:
                with self._damaged.skipping(f"the row {camera, row[0]} of the table crossings"):
                    sound.append(CROSSING.validate_python(row))
            yield from sound

    def series(self) -> list[Series]:
        with self._database.transaction() as database:
            rows = database.execute("SELECT camera, shape FROM series").fetchall()
        found = []
        for row in rows:
            with self._damaged.skipping(f"the row {row} of the table series"):
                found.append(records.read_series(*row))
        return found

    def knows(self, series: Series) -> bool:
        with self._database.transaction() as database:
            name = series.camera, shape_name(series)
            return database.execute(f"SELECT {_SERIES}", name).fetchone()[0] is not None

    def delete(self, deletions: Sequence[Deletion]) -> Iterator[None]:
        with self._database.transaction() as database:
            series = database.execute("SELECT id, camera FROM series").fetchall()
        for number, camera in series:
            with self._database.transaction() as database:
                for deletion in deletions:
                    _delete(database, number, camera, deletion)
                database.execute(_DELETE_UNUSED, {"id": number, "camera": camera})
            yield

    def notes(self) -> Mapping[str, float]:
        with self._database.transaction() as database:
            rows = database.execute("SELECT name, number FROM notes").fetchall()
        return records.read_notes(dict(rows), self._damaged, "the table notes")

    def note(self, numbers: Mapping[str, float]) -> None:
        with self._database.transaction() as database:
            database.executemany("REPLACE INTO notes VALUES (?, ?)", numbers.items())

    def _numbers(self, key: _Key, rows: list[tuple[object, ...]]) -> Floats:
        try:
            cells = np.fromiter(chain.from_iterable(rows), float)
        except ValueError:
            stored = chain.from_iterable(rows)
            cells = np.array([n if type(n) in (int, float) else None for n in stored], float)
        numbers = cells.reshape(-1, 1 + len(FIELDS))
        if np.isfinite(cells).all():
            return numbers
        sound = np.isfinite(numbers).all(1)
        for start in np.nan_to_num(numbers[~sound, 0]):
            self._damaged.note(f"the row {(*key[:3], int(start))} of the table history")
        kept: Floats = numbers[sound]
        return kept

    def _stays(self, key: _Key, rows: list[tuple[int, bytes]]) -> StayRecords:
        if not rows:
            return np.empty(0, STAY)
        with suppress(ValueError, TypeError):
            return records.unpacked_stays(b"".join([blob for _, blob in rows]))
        sound = [np.empty(0, STAY)]
        for start, blob in rows:
            with self._damaged.skipping(f"the row {(*key[:3], start)} of the table stays"):
                sound.append(records.unpacked_stays(blob))
        return np.concatenate(sound)


def _delete(database: sqlite3.Connection, series: int, camera: str, deletion: Deletion) -> None:
    kind, *ends_s = deletion
    if kind == "crossings":
        ids = [first_id_at(end_s) if math.isfinite(end_s) else end_s for end_s in ends_s]
        query = "DELETE FROM crossings WHERE camera = ? AND id >= ? AND id < ?"
        database.execute(query, (camera, *ids))
    elif kind == "heat":
        for table in ("heat", "damaged_heat"):
            query = f"DELETE FROM {table} WHERE camera = ? AND start > ? AND start <= ?"
            database.execute(query, (camera, *(end_s - HOUR_S for end_s in ends_s)))
    else:
        for table in ("history", "stays"):
            query = (
                f"DELETE FROM {table} WHERE series = ? AND step = ? AND start > ? AND start <= ?"
            )
            database.execute(query, (series, kind, *(end_s - kind for end_s in ends_s)))
