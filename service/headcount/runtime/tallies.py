"""History that waits in memory to be written."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import astuple

import numpy as np

from headcount.analytics.periods import HOUR_S, MINUTE_S
from headcount.pipeline import Analysed
from headcount.store.history import WHOLE_PICTURE, Heat, Tally, no_heat

# While the store refuses them, this many tallies wait. Past that they are dropped.
_MAX_WAITING = 100_000

Minutes = Mapping[tuple[str, str, int], Tally]
HeatByHour = Mapping[tuple[str, int], Heat]


class Tallies:
    def __init__(self) -> None:
        self._minutes: dict[tuple[str, str, int], Tally] = defaultdict(Tally)
        self._heat: dict[tuple[str, int], Heat] = defaultdict(no_heat)
        self._noting = threading.Lock()

    def note(self, camera: str, analysed: Analysed, time_s: float, lasts_s: float) -> None:
        """Take a result that stands for `lasts_s` seconds."""
        result, minute = analysed.result, int(time_s // MINUTE_S) * MINUTE_S
        counts = {WHOLE_PICTURE: result["count"]} | {f"line:{name}": 0 for name in result["lines"]}
        counts |= {f"zone:{name}": zone["count"] for name, zone in result["zones"].items()}
        moves: Counter[tuple[str, str]] = Counter(analysed.moves)
        moves.update((WHOLE_PICTURE, way) for key, way in analysed.moves if key.startswith("line"))
        places = analysed.detections.people.foot / analysed.source.display.size
        places = places[((places >= 0) & (places < 1)).all(1)]
        with self._noting:
            for shape, count in counts.items():
                tally = self._minutes[camera, shape, minute]
                tally.add(lasts_s, count * lasts_s, count, moves[shape, "in"], moves[shape, "out"])
            if len(places):
                heat = self._heat[camera, minute - minute % HOUR_S]
                np.add.at(heat, tuple((places[:, ::-1] * heat.shape).astype(int).T), lasts_s)

    def write(self, add: Callable[[Minutes, HeatByHour], None]) -> None:
        """Hand over all that waits. If `add` raises, it waits again."""
        with self._noting:
            minutes, self._minutes = self._minutes, defaultdict(Tally)
            heat, self._heat = self._heat, defaultdict(no_heat)
        try:
            add(minutes, heat)
        except Exception:
            if len(minutes) < _MAX_WAITING:
                self._put_back(minutes, heat)
            raise

    def _put_back(
        self, minutes: dict[tuple[str, str, int], Tally], heat: dict[tuple[str, int], Heat]
    ) -> None:
        with self._noting:
            for key, tally in self._minutes.items():
                minutes[key].add(*astuple(tally))
            for hour, cells in self._heat.items():
                heat[hour] += cells
            self._minutes, self._heat = minutes, heat
