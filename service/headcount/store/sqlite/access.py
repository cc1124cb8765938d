"""Users, keys and the list of changes in the database."""

from collections.abc import Callable, Mapping, Sequence

from headcount.store.protocols import KEPT_CHANGES
from headcount.store.sqlite.database import Database


class SqliteAccess:
    """It holds nothing in memory, so `headcount users` may write while the service runs."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def account(self, name: str) -> str | None:
        with self._database.transaction() as database:
            row = database.execute("SELECT record FROM accounts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def accounts(self) -> dict[str, str]:
        with self._database.transaction() as database:
            return dict(database.execute("SELECT name, record FROM accounts"))

    def change_accounts(
        self, decide: Callable[[Mapping[str, str]], Mapping[str, str | None]]
    ) -> None:
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            records = decide(dict(database.execute("SELECT name, record FROM accounts")))
            database.executemany("REPLACE INTO accounts VALUES (?, ?)", records.items())
            database.execute("DELETE FROM accounts WHERE record IS NULL")

    def add_changes(self, records: Sequence[str]) -> None:
        with self._database.transaction() as database:
            database.executemany("INSERT INTO changes VALUES (NULL, ?)", zip(records))
            database.execute(
                "DELETE FROM changes WHERE id <= (SELECT max(id) FROM changes) - ?", (KEPT_CHANGES,)
            )

    def changes(self, before: int | None, limit: int) -> list[tuple[int, str]]:
        query = "SELECT id, record FROM changes WHERE id < ? ORDER BY id DESC LIMIT ?"
        with self._database.transaction() as database:
            return database.execute(query, (before or 1 << 62, limit)).fetchall()
