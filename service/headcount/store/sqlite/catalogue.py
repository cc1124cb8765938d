"""The cameras and areas in the database, with those of the config file."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit, Listed, SettingsT, table_of
from headcount.store.sqlite.database import Database
from headcount.store.sqlite.totals import SqliteTotals

_log = logging.getLogger(__name__)


class SqliteCatalogue:
    def __init__(
        self,
        database: Database,
        totals: SqliteTotals,
        cameras: Sequence[CameraSettings],
        areas: Sequence[AreaSettings],
    ) -> None:
        self._database, self._totals, self._changing = database, totals, threading.Lock()
        # Replaced, never changed in place, so that reading needs no lock.
        self._tables: dict[str, dict[str, Listed[Any]]] = {
            "cameras": self._read("cameras", CameraSettings, cameras),
            "areas": self._read("areas", AreaSettings, areas),
        }

    def cameras(self) -> Mapping[str, Listed[CameraSettings]]:
        return self._tables["cameras"]

    def areas(self) -> Mapping[str, Listed[AreaSettings]]:
        return self._tables["areas"]

    def change(self, decide: Callable[[], Edit]) -> None:
        with self._changing:
            edit, tables = decide(), {name: dict(rows) for name, rows in self._tables.items()}
            with self._database.transaction() as database:
                for each in edit.saved:
                    row = each.id, each.model_dump_json()
                    database.execute(f"REPLACE INTO {table_of(each)} VALUES (?, ?)", row)
                    tables[table_of(each)][each.id] = Listed[Any](each)
                for each in edit.deleted:
                    database.execute(f"DELETE FROM {table_of(each)} WHERE id = ?", (each.id,))
                    del tables[table_of(each)][each.id]
            self._tables = {name: dict(sorted(rows.items())) for name, rows in tables.items()}
            for each in edit.deleted:
                self._totals.forget(each)

    def _read(
        self, table: str, kind: type[SettingsT], configured: Sequence[SettingsT]
    ) -> dict[str, Listed[SettingsT]]:
        with self._database.transaction() as database:
            rows = database.execute(f"SELECT id, settings FROM {table}").fetchall()
        listed = {}
        for name, record in rows:
            with self._database.damaged.skipping(f"the row {name!r} of the table {table}"):
                settings = kind.model_validate_json(record).as_stored()
                listed[settings.id] = Listed(settings)
        for settings in configured:
            if settings.id in listed:
                _log.warning(
                    "%s %s: the config file's entry hides the stored one", table[:-1], settings.id
                )
            listed[settings.id] = Listed(settings, read_only=True)
        return dict(sorted(listed.items()))
