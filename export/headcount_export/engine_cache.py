"""Keeps compiled engines on disk, so that only the first start waits for them."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

EngineT = TypeVar("EngineT")

_log = logging.getLogger("headcount.engines")

_MAX_ENGINES = 100


class EngineCache:
    """A file is named by its key and by its content, so damage shows before it is loaded."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def fetch(
        self,
        key: Iterable[bytes],
        build: Callable[[Path], None],
        load: Callable[[Path], EngineT],
    ) -> EngineT:
        """Load the engine of `key`. If none is sound, `build` first writes it to a given path."""
        name = _digest(key)
        for path in self._folder.glob(f"{name}-*.pt2"):
            try:
                if path.stem == f"{name}-{_digest([path.read_bytes()])}":
                    engine = load(path)
                    # Engines that were built into an image may be read-only.
                    with suppress(OSError):
                        path.touch()
                    return engine
            except Exception as error:  # noqa: BLE001 - Whatever the fault, the cure is the same.
                _log.debug("%s: %s", path, error)
            _log.warning("%s: is damaged, so it is built again", path)
            path.unlink(missing_ok=True)

        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".building-", dir=self._folder) as scratch:
            partial = Path(scratch, "engine.pt2")
            build(partial)
            path = partial.replace(self._folder / f"{name}-{_digest([partial.read_bytes()])}.pt2")
        by_use = sorted(self._folder.glob("*.pt2"), key=lambda each: each.stat().st_mtime_ns)
        for unused in by_use[:-_MAX_ENGINES]:
            unused.unlink(missing_ok=True)
        return load(path)


def _digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:24]
