"""Numbers that never repeat for a camera, even after a crash."""

import logging
from typing import Self

from headcount.store.database import Database, StoreError

_log = logging.getLogger(__name__)

_BLOCK = 1000


class DurableCounter:
    """Reserves numbers in blocks. A crash skips the rest of a block; `close` hands it back."""

    def __init__(self, database: Database, camera_id: str, name: str, first: int) -> None:
        self._database, self._key = database, (camera_id, name)
        self.upcoming = self._reserved = database.read_counter(camera_id, name) or first

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        if self.upcoming >= self._reserved:
            self._reserve(self.upcoming + _BLOCK)
        self.upcoming += 1
        return self.upcoming - 1

    def close(self) -> None:
        self._reserve(self.upcoming)

    def _reserve(self, until: int) -> None:
        self._reserved = until
        try:
            self._database.write_counter(*self._key, until)
        except StoreError as error:
            _log.error("camera %s: its numbers may repeat after a restart: %s", self._key[0], error)
