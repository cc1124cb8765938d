"""Sales in the database: a row for each area and day."""

import threading
from collections.abc import Callable, Sequence
from datetime import date

from headcount.history.sales import SalesByDay
from headcount.store import records
from headcount.store.sqlite.database import Database


class SqliteSales:
    def __init__(self, database: Database) -> None:
        self._database, self._changing = database, threading.Lock()

    def areas(self) -> list[str]:
        with self._database.transaction() as database:
            return [area for (area,) in database.execute("SELECT DISTINCT area FROM sales")]

    def checksums(self, area: str) -> dict[date, int]:
        with self._database.transaction() as database:
            query = "SELECT day, checksum FROM sales WHERE area = ?"
            rows, found = database.execute(query, (area,)).fetchall(), {}
        for day, checksum in rows:
            with self._database.damaged.skipping(f"the row {area, day} of the table sales"):
                found[date.fromisoformat(day)] = checksum
        return found

    def get(self, area: str, days: Sequence[date]) -> SalesByDay:
        query, found = "SELECT sales FROM sales WHERE area = ? AND day = ?", {}
        with self._database.transaction() as database:
            rows = {day: database.execute(query, (area, str(day))).fetchone() for day in days}
        for day, row in rows.items():
            if row:
                with self._database.damaged.skipping(
                    f"the row {area, str(day)} of the table sales"
                ):
                    found[day] = records.unpacked_sales(row[0])
        return found

    def change(self, area: str, decide: Callable[[], SalesByDay]) -> None:
        with self._changing:
            days = decide()
            with self._database.transaction() as database:
                for day, sales in days.items():
                    key, blob = (area, str(day)), records.packed_sales(sales)
                    database.execute("DELETE FROM sales WHERE area = ? AND day = ?", key)
                    if len(sales):
                        row = *key, records.checksum_of(blob), blob
                        database.execute("INSERT INTO sales VALUES (?, ?, ?, ?)", row)
