"""History in Redis: a string of fixed records for each series and day, which expires."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from time import time

import numpy as np

from headcount.analytics.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S, Step
from headcount.fleet.link import Link
from headcount.outputs.redis_writes import Command, Fence
from headcount.runtime.tallies import HeatByHour, Minutes
from headcount.store.history import Heat, Retention, Tally, no_heat, packed, summed, unpacked

# A `Tally`'s fields, in their order.
_RECORD = np.dtype("<f4,<f4,<u4,<u4,<u4")

# A camera, a shape, the step in seconds, and the start.
Period = tuple[str, str, int, int]


class FleetHistory:
    """It answers as `store.history.History` does."""

    def __init__(self, link: Link, retention: Retention) -> None:
        self.link = link
        self._kept_s = {
            QUARTER_S: int(DAY_S * retention.history_days),
            MINUTE_S: int(DAY_S * min(retention)),
        }

    def knows(self, camera: str, shape: str) -> bool:
        return bool(self.link.call("EXISTS", self.link.key("series", camera, shape)))

    def tallies(self, camera: str, shape: str, step: Step, edges: Sequence[int]) -> list[Tally]:
        step_s, rows = MINUTE_S if step == "minute" else QUARTER_S, []
        days = range(edges[0] - edges[0] % DAY_S, edges[-1], DAY_S)
        blobs = self.link.values([self._place((camera, shape, step_s, day))[0] for day in days])
        for day, blob in zip(days, blobs, strict=True):
            for index, figures in enumerate(np.frombuffer(blob or b"", _RECORD).tolist()):
                if edges[0] <= (start := day + index * step_s) < edges[-1]:
                    rows.append((start, *figures))
        return summed(rows, edges)

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        first = int(max(first_s, time() - self._kept_s[MINUTE_S] - HOUR_S))
        hours = range(first - first % HOUR_S, int(np.ceil(min(last_s, time() + DAY_S))), HOUR_S)
        blobs = self.link.values([self.link.key("heat", camera, hour) for hour in hours])
        return sum((unpacked(blob) for blob in blobs if blob), no_heat())

    def stored(self, periods: Sequence[Period]) -> list[Tally]:
        places = map(self._place, periods)
        blobs = self.link.run([("GETRANGE", k, at, at + _RECORD.itemsize - 1) for k, at in places])
        return [Tally(*np.frombuffer(b, _RECORD)[0].tolist()) if b else Tally() for b in blobs]

    def saving(self, first: Period, tallies: Sequence[Tally]) -> list[Command]:
        """Give the writes of tallies that follow each other within one day."""
        (key, offset), (camera, shape, step_s, start) = self._place(first), first
        day_ends = start - start % DAY_S + DAY_S
        series = self.link.key("series", camera, shape)
        return [
            ("SETRANGE", key, offset, np.array(list(map(astuple, tallies)), _RECORD).tobytes()),
            ("EXPIREAT", key, day_ends + self._kept_s[step_s]),
            ("SET", series, 1, "EXAT", day_ends + self._kept_s[QUARTER_S]),
        ]

    def saving_heat(self, camera: str, hour: int, cells: Heat) -> Command:
        expiry = hour + HOUR_S + self._kept_s[MINUTE_S]
        return "SET", self.link.key("heat", camera, hour), packed(cells), "EXAT", expiry

    def _place(self, period: Period) -> tuple[str, int]:
        camera, shape, step_s, start = period
        key = self.link.key("history", camera, shape, step_s, start - start % DAY_S)
        return key, start % DAY_S // step_s * _RECORD.itemsize


class HistoryWriter:
    """Adds to a camera's history while its lease is unbroken.

    It writes sums and not increments, so a write that is repeated after a lost reply adds nothing.
    """

    def __init__(self, history: FleetHistory, fence: Fence) -> None:
        self._history, self._fence = history, fence
        self._tallies: dict[Period, Tally] = {}
        self._heat: dict[tuple[str, int], Heat] = {}

    def add(self, minutes: Minutes, heat: HeatByHour) -> None:
        history = self._history
        gains: dict[Period, Tally] = defaultdict(Tally)
        for (camera, shape, start), tally in minutes.items():
            for step_s in (MINUTE_S, QUARTER_S):
                gains[camera, shape, step_s, start - start % step_s].add(*astuple(tally))
        unread = [period for period in gains if period not in self._tallies]
        self._tallies |= zip(unread, history.stored(unread), strict=True)
        for camera, hour in heat.keys() - self._heat.keys():
            self._heat[camera, hour] = history.heat(camera, hour, hour + 1)

        for period, tally in gains.items():
            tally.add(*astuple(self._tallies[period]))
        sums = {key: self._heat[key] + cells for key, cells in heat.items()}
        commands = [each for key, tally in gains.items() for each in history.saving(key, [tally])]
        commands += [history.saving_heat(*key, cells) for key, cells in sums.items()]
        history.link.write(commands, self._fence)
        self._tallies, self._heat = dict(gains), sums
