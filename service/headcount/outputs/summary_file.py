"""Sums a recording's results by period, and writes them as the history's table."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from itertools import pairwise
from typing import NamedTuple, TextIO

from headcount.history.figures import of_series
from headcount.history.periods import DAY_S, Step, edges
from headcount.history.rollup import Rollup, Series, rollups_of
from headcount.history.rollups import Rollups
from headcount.ingest.frames import Decoded
from headcount.outputs.history_table import (
    MAX_DAYS,
    SERIES_LABELS,
    Times,
    csv_heading,
    labels_of,
    rows,
)
from headcount.pipeline import Analysed
from headcount.results import elapsed
from headcount.settings.camera import DEFAULT_FPS
from headcount_models.errors import HeadcountError

_PAUSE_S = 5.0
_STEPS_WITHOUT_CALENDAR = {"minute", "quarter", "hour", "day"}


class Periods(NamedTuple):
    """A recording with no clock has no `zone`, and its periods count from its first frame."""

    step: Step
    zone: tzinfo | None

    def check(self, duration_s: float) -> None:
        if not self.zone and self.step not in _STEPS_WITHOUT_CALENDAR:
            raise HeadcountError(f"--step: a summary by the {self.step} needs --start")
        if duration_s > MAX_DAYS[self.step] * DAY_S:
            raise HeadcountError(
                f"--step: the recording spans {duration_s / DAY_S:.0f} days, and a summary by the "
                f"{self.step} may span {MAX_DAYS[self.step]}"
            )

    def between(self, first_s: float, last_s: float) -> Iterator[tuple[int, int]]:
        """Give the start and end of each period from that of `first_s` to that of `last_s`."""
        return pairwise(edges(first_s, int(last_s) + 1, self.step, self.zone or UTC))


class SummaryFile:
    """A period is written once it is over, so that a recording may be of any length."""

    def __init__(
        self, file: TextIO, name: str, periods: Periods, skipped: Sequence[Decoded] = ()
    ) -> None:
        """By the close, `skipped` ends with the last frame that a fault of the picture cost."""
        self._file, self._name, self._periods, self._skipped = file, name, periods, skipped
        file.write(csv_heading(SERIES_LABELS))
        self._rollups: dict[Series, Rollup] = defaultdict(Rollup)
        self._bounds_s, self._step_s = (0, 0), math.inf
        self._before: Analysed | None = None

    def write(self, analysed: Analysed) -> None:
        """A result stands for the time since the last, less any gap in the recording."""
        now_s, fps = _time_s(analysed), analysed.settings.fps or DEFAULT_FPS
        before, self._before = self._before, analysed
        if before is None:
            lasts_s, first_s = 1 / fps, max(now_s - analysed.source.missing_s, 0)
            self._bounds_s = next(self._periods.between(first_s, first_s))
            for series in rollups_of(analysed.result, [], 0):
                self._rollups[series._replace(camera=self._name)] = Rollup()
            self._go_on_to(now_s, now_s - first_s, fps)
        else:
            apart_s = analysed.source.pts_s - before.source.pts_s
            step_s = apart_s - (analysed.source.missing_s - before.source.missing_s)
            # A recorder that waits for motion leaves such pauses within one video.
            is_pause = step_s > max(_PAUSE_S, 3 * self._step_s, 3 / fps)
            lasts_s, self._step_s = self._step_s if is_pause else step_s, step_s
            if lasts_s < apart_s or now_s >= self._bounds_s[1]:
                self._go_on_to(now_s, apart_s - lasts_s, fps)
        for series, rollup in rollups_of(analysed.result, analysed.figures.moves, lasts_s).items():
            self._rollups[series._replace(camera=self._name)].add(rollup)

    def close(self) -> None:
        last = self._before
        if last and self._skipped and (gap_s := self._skipped[-1].pts_s - last.source.pts_s) > 0:
            self._go_on_to(_time_s(last) + gap_s, gap_s, last.settings.fps or DEFAULT_FPS)
        self._end_period()

    def _go_on_to(self, now_s: float, gap_s: float, fps: float) -> None:
        """The frames that a gap should have had count as missed, as an offline camera's do."""
        for start_s, end_s in self._periods.between(self._bounds_s[0], now_s):
            if start_s > self._bounds_s[0]:
                self._end_period()
                self._bounds_s = start_s, end_s
            lacking_s = max(min(end_s, now_s) - max(start_s, now_s - gap_s), 0)
            for rollup in self._rollups.values():
                rollup.missed += round(lacking_s * fps)

    def _end_period(self) -> None:
        times = Times.between(self._bounds_s, self._periods.zone or UTC)
        if not self._periods.zone:
            times = times._replace(starts=[elapsed(self._bounds_s[0])])
        for series, rollup in self._rollups.items():
            figures = of_series(series, Rollups.of(rollup))
            self._file.write(rows(labels_of(series), times, figures, "csv"))
            self._rollups[series] = Rollup()


def _time_s(analysed: Analysed) -> float:
    return analysed.source.arrival_s or analysed.result["pts"]
