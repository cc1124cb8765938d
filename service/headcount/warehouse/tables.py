"""A site's side of the warehouse: the statements by which it writes its rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from psycopg.sql import SQL, Composed, Identifier

from headcount.warehouse.connecting import Connection, WarehouseError, has_format
from headcount.warehouse.rows import Day, Row

_DAYS_AT_ONCE = 14
_UPSERT = """
    INSERT INTO headcount.{table} AS old ({columns})
    SELECT {columns} FROM json_populate_recordset(NULL::headcount.{table}, %s)
    ON CONFLICT ON CONSTRAINT {key} DO UPDATE SET ({columns}) = ({new})
"""
_CHANGED = " WHERE old IS DISTINCT FROM excluded"
_CONDITIONS = {
    "areas": ", seen_at = now()",
    "series": ", seen_at = now()",
    "series_quarters": _CHANGED,
    # History that has expired at the site, or that a restore has lost, stays here.
    "area_quarters": f"{_CHANGED} AND (excluded.observed_s > 0 OR old.observed_s = 0)",
}


class SiteTables:
    """`seen_at` is when the site last wrote, as far as the warehouse knows."""

    def __init__(self, connection: Connection, site: str) -> None:
        self._connection, self._site = connection, site
        query = "SELECT seen_at FROM headcount.sites WHERE site = %s AND login = current_user"
        if not (has_format(connection) and (found := connection.execute(query, [site]).fetchone())):
            raise WarehouseError(
                f"warehouse: this is not the login of the site {site}; "
                f"`headcount warehouse add-site {site}` makes that"
            )
        self.seen_at: datetime | None = found[0]

    def report_in(self, timezone: str, areas: Sequence[Row], series: Sequence[Row]) -> None:
        with self._connection.transaction():
            self._upsert("areas", areas)
            self._upsert("series", series)
            ((seen_at,),) = self._connection.execute(
                "UPDATE headcount.sites SET timezone = %s, seen_at = now() WHERE site = %s"
                " RETURNING seen_at",
                [timezone, self._site],
            )
        self.seen_at = seen_at

    def write(self, table: str, source: str, days: Iterable[Day]) -> Iterator[None]:
        """Write the days that differ, a few for each item. Each is there whole, or not at all."""
        if not (days := sorted(days, key=lambda each: each.day)):
            return
        stored = self._connection.execute(
            "SELECT day, checksum FROM headcount.checksums"
            " WHERE site = %s AND source = %s AND day >= %s",
            [self._site, source, days[0].day],
        )
        known = set(stored)
        changed = [each for each in days if each[:2] not in known]
        for at in range(0, len(changed), _DAYS_AT_ONCE):
            # A damaged day has no rows.
            some = {
                each[:2]: rows for each in changed[at : at + _DAYS_AT_ONCE] if (rows := each.rows())
            }
            with self._connection.transaction():
                if table == "sales":
                    self.delete_sales(source.partition(":")[2], [day for day, _ in some])
                self._upsert(table, [row for rows in some.values() for row in rows])
                self._upsert(
                    "checksums", [{"source": source, "day": d, "checksum": c} for d, c in some]
                )
            yield

    def delete_sales(self, area: str, days: list[date]) -> None:
        of_days = "WHERE site = %s AND day = ANY(%s)"
        with self._connection.transaction():
            run = self._connection.execute
            run(f"DELETE FROM headcount.sales {of_days} AND area = %s", [self._site, days, area])
            run(
                f"DELETE FROM headcount.checksums {of_days} AND source = %s",
                [self._site, days, f"sales:{area}"],
            )

    def _upsert(self, table: str, rows: Sequence[Row]) -> None:
        if not rows:
            return
        columns = ["site", *rows[0]]
        statement = SQL(_UPSERT + _CONDITIONS.get(table, "")).format(
            table=Identifier(table),
            key=Identifier(f"{table}_pkey"),
            columns=_joined(Identifier(each) for each in columns),
            new=_joined(Identifier("excluded", each) for each in columns),
        )
        text = json.dumps(
            [{"site": self._site, **r} for r in rows], default=str, ensure_ascii=False
        )
        self._connection.execute(statement, [text])


def _joined(names: Iterable[Identifier]) -> Composed:
    return SQL(", ").join(names)
