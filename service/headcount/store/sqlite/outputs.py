"""The outputs' state in the database."""

from collections.abc import Mapping

from headcount.store.sqlite.database import Database


class SqliteOutputState:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> dict[str, str]:
        with self._database.transaction() as database:
            return dict(database.execute("SELECT name, record FROM outputs"))

    def write(self, records: Mapping[str, str | None]) -> bool:
        if records:
            with self._database.transaction() as database:
                database.executemany("REPLACE INTO outputs VALUES (?, ?)", records.items())
                database.execute("DELETE FROM outputs WHERE record IS NULL")
        return True
