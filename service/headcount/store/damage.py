"""Passes over a record that cannot be read, and names it once."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger(__name__)

_MAX_NAMES = 1000
# Pydantic's, JSON's and NumPy's errors are ValueErrors.
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, zlib.error)


class DamagedRecords:
    def __init__(self, place: str) -> None:
        self._place = place
        self.names: set[str] = set()

    def note(self, name: str) -> None:
        """The cause is left out, as it may quote a password."""
        if name not in self.names and len(self.names) < _MAX_NAMES:
            self.names.add(name)
            _log.error("%s: %s is damaged, and is set aside", self._place, name)

    @contextmanager
    def skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE:
            self.note(name)
