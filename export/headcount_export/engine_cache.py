"""Keeps compiled engines and graphs on disk, so that only the first start waits for them."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from headcount_models.errors import HeadcountError

EngineT = TypeVar("EngineT")

_log = logging.getLogger("headcount.engines")

_MAX_ENGINES = 100


class EngineCache:
    """A file is named by its key and by its content, so damage shows before it is loaded."""

    def __init__(self, folder: Path, suffix: str = ".pt2") -> None:
        self._folder, self._suffix = folder, suffix

    def fetch(
        self,
        key: Iterable[bytes],
        build: Callable[[Path], None],
        load: Callable[[Path], EngineT],
    ) -> EngineT:
        """Load the engine of `key`. If none is sound, `build` first writes it to a given path."""
        name = _digest(key)
        path = self._sound(name) or self._built(name, build)
        try:
            engine = load(path)
        except Exception as error:
            # The libraries report a lack of memory as they do a bad file, but this file is whole.
            raise HeadcountError(
                f"{path}: is undamaged but did not load ({error}). The GPU may lack free memory; "
                "check `nvidia-smi`. If it has enough, delete the file to have it built again"
            ) from error
        # Engines that were built into an image may be read-only.
        with suppress(OSError):
            os.utime(path)
        return engine

    def _sound(self, name: str) -> Path | None:
        # Two processes may each have built one. Every later start takes the same of the two.
        for path in sorted(self._folder.glob(f"{name}-*{self._suffix}")):
            if path.stem == f"{name}-{_digest([path.read_bytes()])}":
                return path
            _log.warning("%s: is damaged, so it is built again", path)
            path.unlink(missing_ok=True)
        return None

    def _built(self, name: str, build: Callable[[Path], None]) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".building-", dir=self._folder) as scratch:
            partial = Path(scratch, f"engine{self._suffix}")
            build(partial)
            whole = f"{name}-{_digest([partial.read_bytes()])}{self._suffix}"
            path = partial.replace(self._folder / whole)
        others = set(self._folder.glob(f"*{self._suffix}")) - {path}
        by_use = sorted(others, key=lambda each: each.stat().st_mtime_ns, reverse=True)
        for unused in by_use[_MAX_ENGINES - 1 :]:
            unused.unlink(missing_ok=True)
        return path


def _digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:24]
