"""Puts a camera's results into its history, and the frames that it should have had besides."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from headcount.history.buffer import HistoryBuffer
from headcount.history.crossings import Crossing, next_id
from headcount.history.flows import rollup_of_trip
from headcount.history.history import HistoryBatch
from headcount.history.rollup import Rollup, heat_of, rollups_of, series_of
from headcount.pipeline import Analysed
from headcount.runtime.clock import Clock
from headcount.settings.camera import DEFAULT_FPS, CameraSettings

# Frames dropped for these reasons had been chosen. Corrupt ones are lost before the choice.
_CHOSEN = ("overload", "degraded", "error")


class Recorder:
    def __init__(self, history: HistoryBuffer, clock: Clock) -> None:
        self._history, self._clock = history, clock
        self._pts_s, self._checked_s = -math.inf, clock.steady_s()
        self._dropped, self._missed = Counter[str](), 0.0
        self._crossing_id = 0

    def gains(
        self, results: Iterable[Analysed], settings: CameraSettings, longest_s: float
    ) -> HistoryBatch:
        """Give what they add. Each stands for the time since the last, unless over `longest_s`."""
        gains = HistoryBatch()
        for analysed in results:
            source, frame = analysed.source, analysed.result["frame"]
            lasts_s, self._pts_s = source.pts_s - self._pts_s, source.pts_s
            if not 0 < lasts_s <= longest_s:
                lasts_s = 1 / (settings.fps or DEFAULT_FPS)
            time_s = source.arrival_s or self._clock.wall_s()
            gains.note(time_s, rollups_of(analysed.result, analysed.figures.moves, lasts_s))
            for trip in analysed.figures.trips:
                gains.note(time_s, rollup_of_trip(settings.id, trip))
            for crossing in analysed.figures.crossings:
                number = self._crossing_id = next_id(time_s, self._crossing_id)
                gains.crossings[settings.id].append(Crossing(number, frame, *crossing))
            feet = analysed.detections.people.foot / source.display.size
            if (heat := heat_of(feet, lasts_s)) is not None:
                gains.note_heat(time_s, settings.id, heat)
        return gains

    def record_missed(
        self, settings: CameraSettings, dropped: Mapping[str, int], *, offline: bool
    ) -> None:
        """Call it several times a second, with the camera's drops so far by reason."""
        now_s, so_far = self._clock.steady_s(), Counter(dropped)
        new, elapsed_s = so_far - self._dropped, now_s - self._checked_s
        self._dropped, self._checked_s = so_far, now_s
        self._missed += sum(new[reason] for reason in _CHOSEN)
        if offline or new["corrupt"]:
            self._missed += elapsed_s * (settings.fps or DEFAULT_FPS)
        if whole := int(self._missed):
            self._missed -= whole
            rollups = dict.fromkeys(series_of(settings), Rollup(missed=whole))
            self._history.note(self._clock.wall_s(), rollups)
