"""History that waits in memory to be written."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from headcount.history.crossings import Crossing
from headcount.history.periods import HOUR_S, MINUTE_S, QUARTER_S
from headcount.history.tally import Heat, Series, Tally, no_heat

# While the store refuses them, this many tallies and crossings wait. Past that they are dropped.
_MAX_WAITING = 100_000

# A series, the step in seconds, and the start.
Period = tuple[Series, int, int]


@dataclass
class HistoryBatch:
    """Tallies by series and minute, heat maps by camera and hour, and crossings by camera."""

    minutes: dict[tuple[Series, int], Tally] = field(default_factory=lambda: defaultdict(Tally))
    heat: dict[tuple[str, int], Heat] = field(default_factory=lambda: defaultdict(no_heat))
    crossings: dict[str, list[Crossing]] = field(default_factory=lambda: defaultdict(list))

    def periods(
        self, steps_s: Sequence[int] = (MINUTE_S, QUARTER_S), shift_s: int = 0
    ) -> dict[Period, Tally]:
        """Give what it adds to each stored period. Hours begin `shift_s` after those of UTC."""
        gains: dict[Period, Tally] = defaultdict(Tally)
        for (series, start), tally in self.minutes.items():
            for step_s in steps_s:
                gains[series, step_s, start - (start - shift_s) % step_s].add(tally)
        return dict(gains)


class HistoryBuffer:
    def __init__(self, add: Callable[[HistoryBatch], None]) -> None:
        self._add, self._batch = add, HistoryBatch()
        # Cameras take the first, so it is never held while the store is written.
        self._noting, self._writing = threading.Lock(), threading.Lock()

    def note(self, time_s: float, tallies: Mapping[Series, Tally]) -> None:
        with self._noting:
            for series, tally in tallies.items():
                self._batch.minutes[series, int(time_s // MINUTE_S) * MINUTE_S].add(tally)

    def note_heat(self, time_s: float, camera: str, cells: Heat) -> None:
        with self._noting:
            self._batch.heat[camera, int(time_s // HOUR_S) * HOUR_S] += cells

    def note_crossing(self, camera: str, crossing: Crossing) -> None:
        with self._noting:
            self._batch.crossings[camera].append(crossing)

    def flush(self) -> None:
        """Write all that waits. If that fails, it waits again."""
        with self._writing:
            with self._noting:
                batch, self._batch = self._batch, HistoryBatch()
            try:
                if batch.minutes or batch.heat or batch.crossings:
                    self._add(batch)
            except Exception:
                if len(batch.minutes) + sum(map(len, batch.crossings.values())) < _MAX_WAITING:
                    self._put_back(batch)
                raise

    def _put_back(self, batch: HistoryBatch) -> None:
        with self._noting:
            for key, tally in self._batch.minutes.items():
                batch.minutes[key].add(tally)
            for hour, cells in self._batch.heat.items():
                batch.heat[hour] += cells
            for camera, crossings in self._batch.crossings.items():
                batch.crossings[camera] += crossings
            self._batch = batch
