"""Remembers the picture sizes that ran uncompiled for long, so that the next start compiles them.

A graph cannot be compiled while cameras run, because tracing changes torch for every thread.
"""

import logging
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt, TypeAdapter, ValidationError

from headcount_models.folder import replacing

_log = logging.getLogger(__name__)

# A camera sends this many in a minute, and an uploaded picture never does.
_LASTING_FRAMES = 300
# Each costs time at every start, and memory on the GPU.
_MAX_SIZES = 4
_MAX_COUNTED = 1000


@dataclass(frozen=True)
class _Stored:
    format: Literal[1]
    sizes: list[tuple[PositiveInt, PositiveInt]]


_STORED = TypeAdapter(_Stored)


class CameraSizes:
    """Sizes are (width, height). The file at `path` is a cache, so losing it does no harm."""

    def __init__(self, path: Path) -> None:
        self._path, self._frames = path, Counter[tuple[int, int]]()
        self._noting = threading.Lock()

    def remembered(self) -> list[tuple[int, int]]:
        try:
            return _STORED.validate_json(self._path.read_bytes()).sizes
        except (OSError, ValidationError):
            return []

    def note(self, size: tuple[int, int]) -> None:
        """Count one uncompiled picture."""
        with self._noting:
            if len(self._frames) >= _MAX_COUNTED:
                self._frames.clear()
            self._frames[size] += 1
            if self._frames[size] == _LASTING_FRAMES:
                self._remember(size)

    def _remember(self, size: tuple[int, int]) -> None:
        sizes = [*(each for each in self.remembered() if each != size), size][-_MAX_SIZES:]
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as partial:
                partial.write_bytes(_STORED.dump_json(_Stored(1, sizes)))
        except OSError as error:
            _log.warning("pictures of %d×%d run uncompiled, and will go on to: %s", *size, error)
        else:
            _log.info("pictures of %d×%d run uncompiled until the next start", *size)
