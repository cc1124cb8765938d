"""The taught models in the database."""

from headcount.store.sqlite.database import Database
from headcount.store.taught import TaughtModel


class SqliteModels:
    def __init__(self, database: Database) -> None:
        self._database, self._deleted = database, set[str]()

    def listed(self) -> dict[str, TaughtModel]:
        with self._database.transaction() as database:
            rows = database.execute("SELECT name, record FROM models").fetchall()
        models = {}
        for name, record in rows:
            with self._database.damaged.skipping(f"the row {name!r} of the table models"):
                models[name] = TaughtModel.model_validate_json(record)
        return models

    def archive(self, name: str) -> bytes | None:
        with self._database.transaction() as database:
            row = database.execute("SELECT archive FROM models WHERE name = ?", (name,)).fetchone()
        return bytes(row[0]) if row else None

    def add(self, model: TaughtModel, archive: bytes) -> None:
        with self._database.transaction() as database:
            row = model.name, model.model_dump_json(), archive
            database.execute("REPLACE INTO models VALUES (?, ?, ?)", row)
        self._deleted.discard(model.name)

    def delete(self, name: str) -> None:
        with self._database.transaction() as database:
            database.execute("DELETE FROM models WHERE name = ?", (name,))
        self._deleted.add(name)

    def was_deleted(self, name: str) -> bool:
        return name in self._deleted
