"""History and totals that wait in memory. They are written together, so they agree after a kill."""

import logging
import threading
from collections.abc import Mapping

from headcount.history.history import History, HistoryBatch
from headcount.history.rollup import Rollup, Series
from headcount.history.rows import Write
from headcount.results import CameraTotals

_log = logging.getLogger(__name__)

# While the store refuses them, this many rows wait. Past that, all but the totals are dropped.
_MAX_WAITING = 100_000


class HistoryBuffer:
    def __init__(self, history: History) -> None:
        self._history, self._waiting = history, HistoryBatch()
        # The cameras whose totals have changed.
        self._urgent: set[str] = set()
        # A write whose reply was lost may have been made. So it is sent again as it was summed.
        self._taken, self._sent = HistoryBatch(), Write()
        self._unanswered, self._known = False, Write()
        # Cameras take the first, so it is never held while the store is written.
        self._noting, self._writing = threading.Lock(), threading.Lock()

    def note(self, time_s: float, rollups: Mapping[Series, Rollup]) -> None:
        with self._noting:
            self._waiting.note(time_s, rollups)

    def note_totals(
        self, camera: str, before: CameraTotals, totals: CameraTotals, gains: HistoryBatch | None
    ) -> None:
        """Take a camera's totals, with what its history has gained since those `before`."""
        with self._noting:
            if gains:
                self._waiting.add(gains)
            if gains or totals != before:
                self._waiting.totals[camera] = totals
            if totals != before:
                self._urgent.add(camera)

    def flush_totals(self) -> None:
        """It returns at once if all totals are written."""
        if self._urgent or self._taken.totals or self._writing.locked():
            self.flush(everything=False)

    def flush(self, *, everything: bool = True) -> None:
        """Write all that waits, or only the totals that changed, with their cameras' history."""
        with self._writing:
            try:
                self._write()
                self._taken = self._take(everything=everything)
                self._write()
            except Exception:
                self._keep_bounded()
                raise
            if everything:
                self._known, self._sent = self._sent, Write()

    def unsaved(self) -> list[str]:
        """Name the cameras and areas whose history or totals wait."""
        with self._noting:
            batches = self._taken, self._waiting
            series = {each for batch in batches for each, _ in batch.minutes}
            series |= {Series(camera) for camera in (*self._urgent, *self._taken.totals)}
        return sorted({f"camera {s.camera}" if s.camera else f"area {s.id}" for s in series})

    def _take(self, *, everything: bool) -> HistoryBatch:
        with self._noting:
            waiting, cameras, self._urgent = self._waiting, self._urgent, set()
            if everything:
                self._waiting = HistoryBatch()
                return waiting
            minutes = [key for key in waiting.minutes if key[0].camera in cameras]
            return HistoryBatch(
                {key: waiting.minutes.pop(key) for key in minutes},
                crossings={camera: waiting.crossings.pop(camera, []) for camera in cameras},
                totals={camera: waiting.totals.pop(camera) for camera in cameras},
            )

    def _write(self) -> None:
        if not self._taken:
            return
        if not self._unanswered:
            self._sent, self._unanswered = self._history.summed(self._taken, self._known), True
        self._history.rows.put(sent := self._sent)
        self._known = Write(
            {**self._known.rollups, **sent.rollups}, {**self._known.heat, **sent.heat}
        )
        self._taken, self._unanswered = HistoryBatch(), False

    def _keep_bounded(self) -> None:
        with self._noting:
            if len(self._waiting) > _MAX_WAITING:
                _log.error("too much history waits for the store, and is dropped")
                self._waiting = HistoryBatch(totals=self._waiting.totals)
