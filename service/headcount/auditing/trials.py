"""Tries other settings on a recording, in the time that the cameras leave."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from headcount.auditing.counting import reanalysed, with_lines
from headcount.auditing.recordings import Recording, changed_settings
from headcount.evaluation.crossings import Crossing, counted_crossings
from headcount.results import FrameResult
from headcount.runtime.analyser import Analyser
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings
from headcount.store.pictures import GoneError
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_MAX_WAITING = 8
_TURN_S = 1.0


@dataclass(frozen=True)
class Trial:
    """It has `crossings` once it is done, or an `error` if it has failed."""

    changes: dict[str, Any]
    reanalysed: bool
    progress: float = 1.0
    crossings: list[Crossing] | None = None
    error: str | None = None


@dataclass
class _Run:
    recording: Recording
    changes: dict[str, Any]
    results: Iterator[FrameResult]
    frames: int
    progress: float = 0.0
    kept: list[FrameResult] = field(default_factory=list)


class Trials:
    """A recording keeps its last trial. One that is still running is lost at a restart."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._runs: dict[str, _Run] = {}

    def start(self, recording: Recording, settings: AnalysisSettings) -> None:
        """It takes the place of the recording's last one. Moved lines alone are done at once."""
        names = changed_settings(recording.settings, settings)
        changes = settings.model_dump(mode="json", include=set(names))
        if set(names) <= {"lines"}:
            self._runs.pop(recording.id, None)
            _keep(recording, Trial(changes, False, crossings=with_lines(recording, settings.lines)))
            return
        if len(self._runs) >= _MAX_WAITING:
            raise ConflictError(f"{_MAX_WAITING} trials are waiting already; try again later")
        self.cancel(recording)
        results = self._results(recording, settings)
        self._runs[recording.id] = _Run(recording, changes, results, recording.extent()[0])

    def cancel(self, recording: Recording) -> None:
        """Stop its trial, or forget the one that is done."""
        self._runs.pop(recording.id, None)
        recording.album.write_record("trial", {})

    def of(self, recording: Recording) -> Trial | None:
        if run := self._runs.get(recording.id):
            return Trial(run.changes, True, run.progress)
        if not (record := recording.album.record("trial")):
            return None
        record["crossings"] = record["crossings"] and [
            Crossing(*row) for row in record["crossings"]
        ]
        return Trial(**record)

    def work(self) -> None:
        """Go on with the oldest for a moment, or by one frame while a camera is overloaded."""
        if not (run := next(iter(self._runs.copy().values()), None)):
            return
        try:
            if not self._advance(run):
                return
            outcome = Trial(run.changes, True, crossings=counted_crossings(run.kept))
        except Exception as error:  # noqa: BLE001 - Its generator has ended, so it must not go on.
            known = isinstance(error, HeadcountError)
            cause = str(error) if known else "it could not be analysed; the log has the cause"
            _log.warning("a trial has failed: %s", cause, exc_info=not known)
            outcome = Trial(run.changes, True, run.progress, error=cause)
        if self._runs.get(run.recording.id) is run:
            try:
                _keep(run.recording, outcome)
            except GoneError:
                pass
            finally:
                self._runs.pop(run.recording.id, None)

    def _results(self, recording: Recording, settings: AnalysisSettings) -> Iterator[FrameResult]:
        """The model is loaded only when the trial's turn has come."""
        yield from reanalysed(recording, self._analyser.models.load(settings.model).model, settings)

    def _advance(self, run: _Run) -> bool:
        busy = any(camera.pace.overloaded for camera in self._analyser.cameras.values())
        until_s = time.monotonic() + (0 if busy else _TURN_S)
        for result in run.results:
            if not run.kept or result["lines"] != run.kept[-1]["lines"]:
                run.kept.append(result | {"heads": []})
            run.progress = round((result["source_frame"] or 0) / run.frames, 3)
            if time.monotonic() >= until_s:
                return False
        return True


def _keep(recording: Recording, trial: Trial) -> None:
    recording.album.write_record("trial", vars(trial))
