"""The models that cameras name. Each is in memory once, for as long as a camera names it."""

import logging
import math
import shutil
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from headcount.inference.backend import Model
from headcount.inference.loading import bundled_finders, load_beside, model_folder
from headcount.settings.camera import is_model_name
from headcount.store.protocols import TaughtModels
from headcount.store.taught import unpack
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

NO_MODEL = "there is no bundled or taught model of this name"
_RETRY_S = 10.0
# No unpacking takes this long.
_ABANDONED_S = 600.0


class Choice(NamedTuple):
    """What a `model` setting comes to. With an `error`, the service's model stands in."""

    model: Model
    folder: Path
    error: str | None = None


class Models:
    """One thread at a time may `keep`. Any may ask.

    Args:
        own, own_name: The service's model, and the name or path by which it was loaded.
        cache: Where taught models are unpacked.
    """

    def __init__(
        self,
        own: Model,
        own_name: str,
        taught: TaughtModels,
        cache: Path,
        clock: Callable[[], float],
    ) -> None:
        self._own = Choice(own, model_folder(own_name).resolve())
        self._taught, self._cache, self._clock = taught, cache, clock
        # Replaced, never changed in place, so that reading needs no lock.
        self._chosen: Mapping[str, Choice] = {}
        self._tried_s = -math.inf

    def choice(self, name: str | None) -> Choice | None:
        """Give None while the model is being loaded."""
        return self._own if name is None else self._chosen.get(name)

    def load(self, name: str | None) -> Choice:
        """Give a model for one job, and raise if it cannot be had. This may take seconds."""
        if (choice := self.choice(name)) and not choice.error:
            return choice
        folder = self.folder(name).resolve()
        for choice in (self._own, *self._chosen.values()):
            if choice.folder == folder and not choice.error:
                return choice
        try:
            return Choice(load_beside(self._own.model, folder), folder)
        except HeadcountError:
            if folder.parent == self._cache.resolve():
                # A power cut may have spoilt the copy. The next try unpacks it anew.
                shutil.rmtree(folder, ignore_errors=True)
            raise

    def keep(self, names: Collection[str]) -> None:
        """Load the models of these names, and let go of all others."""
        retries = self._clock() - self._tried_s >= _RETRY_S
        self._chosen = {name: each for name, each in self._chosen.items() if name in names}
        for name in names:
            before = self._chosen.get(name)
            if before is None or (before.error and retries):
                self._chosen = {**self._chosen, name: self._or_own(name, before)}
                self._tried_s = self._clock()

    def sweep(self) -> None:
        """Delete the copies of models that were deleted, and those left half done."""
        for partial in self._cache.glob(".*"):
            with suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_S:
                    shutil.rmtree(partial, ignore_errors=True)
        for copy in self._cache.glob("[!.]*"):
            if self._taught.was_deleted(copy.name):
                shutil.rmtree(copy, ignore_errors=True)

    def _or_own(self, name: str, before: Choice | None) -> Choice:
        try:
            choice = self.load(name)
        except HeadcountError as cause:
            error = f"{name} cannot be loaded, so {self._own.model.name} counts: {cause}"
            if not before or before.error != error:
                _log.error("model %s", error)
            return self._own._replace(error=error)
        _log.info("model %s is loaded", name)
        return choice

    def folder(self, name: str | None) -> Path:
        """A taught model is unpacked if it has no copy here yet."""
        if name is None:
            return self._own.folder
        if not is_model_name(name) or name in bundled_finders():
            return model_folder(name)
        if not (folder := self._cache / name).is_dir():
            if (archive := self._taught.archive(name)) is None:
                raise HeadcountError(NO_MODEL)
            try:
                self._cache.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(prefix=".", dir=self._cache) as scratch:
                    unpack(archive, whole := Path(scratch, name))
                    whole.rename(folder)
            except OSError as error:
                # Workers on one machine may share the folder, and another may have been first.
                if not folder.is_dir():
                    raise HeadcountError(f"{self._cache}: {error.strerror}") from error
        return folder
