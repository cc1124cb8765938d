"""History in Redis: strings of fixed records for each series and day, and a heat map an hour."""

import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.buffer import HistoryBatch, Period
from headcount.history.crossings import Crossing
from headcount.history.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S, Step, stored_step_s
from headcount.history.stays import STAY, StayRecords, merged
from headcount.history.tallies import Tallies
from headcount.history.tally import FIELDS, Heat, Series, Tally, no_heat
from headcount.store.protocols import Retention
from headcount.store.records import packed, packed_stays, shape_name, unpacked, unpacked_stays
from headcount.store.redis import crossings
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command, Fence

# A `Tally`'s fields, by the kind of key that holds them. A released record never changes, since
# older workers write it too: new fields take a new kind of key.
_RECORDS = {
    kind: np.dtype(fields)
    for kind, fields in {
        "history": [
            ("observed_s", "<f4"),
            ("people_s", "<f4"),
            ("peak", "<u4"),
            ("came", "<u4"),
            ("went", "<u4"),
        ],
        "coverage": [("frames", "<u4"), ("missed", "<u4")],
    }.items()
}
# A day's stays are a hash, by period. Joining them in Redis spares us a reply for each period.
_JOINED = """
local days = {}
for at, key in ipairs(KEYS) do days[at] = table.concat(redis.call('HVALS', key)) end
return days
"""


class RedisHistory:
    """It writes sums and not increments, so a write repeated after a lost reply adds nothing.

    Only one of these may add to a series at a time. The keys have no time to live, as Redis would
    drop them all if its clock leapt ahead.
    """

    def __init__(self, client: Client, retention: Retention, fence: Fence | None) -> None:
        self._client, self._retention, self._fence = client, retention, fence
        self._tallies: dict[Period, Tally] = {}
        self._heat: dict[tuple[str, int], Heat] = {}
        self._crossings = crossings.CrossingsWriter(client)

    def add(self, batch: HistoryBatch) -> None:
        sums = batch.periods()
        self._tallies |= self._stored(list(sums.keys() - self._tallies.keys()))
        for camera, hour in batch.heat.keys() - self._heat.keys():
            self._heat[camera, hour] = self._heat_of(camera, [hour])

        for period, tally in sums.items():
            tally.add(self._tallies[period])
        heat = {key: self._heat[key] + cells for key, cells in batch.heat.items()}
        commands = [each for key, tally in sums.items() for each in self.saving(key, [tally])]
        commands += [self.saving_heat(*key, cells) for key, cells in heat.items()]
        commands += self._crossings.appending(batch.crossings)
        self._client.write(commands, self._fence)
        self._crossings.written()
        self._tallies, self._heat = sums, heat

    def knows(self, series: Series) -> bool:
        return bool(self._client.call("EXISTS", self._key("series", series)))

    def tallies(self, series: Series, step: Step, edges: Sequence[int]) -> Tallies:
        step_s, days = stored_step_s(step), range(edges[0] - edges[0] % DAY_S, edges[-1], DAY_S)
        rows = [each for kind in _RECORDS for each in self._rows(kind, series, step_s, days)]
        stays = self._stays(series, step_s, days) if series.kind == "zone" else []
        return Tallies.summed(
            np.concatenate([np.empty((0, 1 + len(FIELDS))), *rows]),
            np.concatenate([np.empty(0, STAY), *stays]),
            edges,
        )

    def crossings(self, camera: str, ids: range) -> Iterator[Crossing]:
        kept_from_s = self._retention.horizons_s(time.time())[MINUTE_S]
        return crossings.read(self._client, camera, ids, kept_from_s)

    def heat(self, camera: str, first_s: float, last_s: float) -> Heat:
        first = int(max(first_s, self._retention.horizons_s(time.time())[MINUTE_S]))
        last = math.ceil(min(last_s, time.time() + DAY_S))
        return self._heat_of(camera, range(first - first % HOUR_S, last, HOUR_S))

    def expire(self, retention: Retention, now_s: float) -> Iterator[None]:
        client, horizons_s = self._client, retention.horizons_s(now_s)
        client.write([("SET", client.key("expired"), str(now_s))], self._fence)
        for keys in client.scan():
            commands = [self._expiring(key, horizons_s) for key in keys]
            client.write(list(filter(None, commands)), self._fence)
            yield

    def expired_s(self) -> float | None:
        record = self._client.call("GET", key := self._client.key("expired"))
        with self._client.damaged.skipping(f"the key {key}"):
            return float(record) if record else None
        return None

    def saving(self, first: Period, tallies: Sequence[Tally]) -> list[Command]:
        """Give the writes of tallies that follow each other within one day."""
        series, step_s, start = first
        day, index = start - start % DAY_S, start % DAY_S // step_s
        commands: list[Command] = [("SET", self._key("series", series), day)]
        for kind, record in _RECORDS.items():
            rows = [tuple(getattr(each, name) for name in record.names or ()) for each in tallies]
            key, blob = self._key(kind, series, step_s, day), np.array(rows, record).tobytes()
            commands.append(("SETRANGE", key, index * record.itemsize, blob))
        for at, tally in enumerate(tallies):
            if tally.stays:
                stays = packed_stays(start + at * step_s, tally.stays)
                commands.append(
                    ("HSET", self._key("stays", series, step_s, day), index + at, stays)
                )
        return commands

    def saving_heat(self, camera: str, hour: int, cells: Heat) -> Command:
        return "SET", self._client.key("heat", camera, hour), packed(cells)

    def _key(self, kind: str, series: Series, *period: int) -> str:
        return self._client.key(kind, series.camera, shape_name(series), *period)

    def _stored(self, periods: Sequence[Period]) -> dict[Period, Tally]:
        """It asks Redis once, because every camera needs this as each minute begins."""
        tallies = {period: Tally() for period in periods}
        reads: list[tuple[Tally, str, str, int]] = []
        for (series, step_s, start), tally in tallies.items():
            day, index = start - start % DAY_S, start % DAY_S // step_s
            kinds = (*_RECORDS, "stays") if series.kind == "zone" else _RECORDS
            reads += [(tally, kind, self._key(kind, series, step_s, day), index) for kind in kinds]
        blobs = self._client.run(
            [("HGET", key, at) if kind == "stays" else ("GET", key) for _, kind, key, at in reads]
        )
        for (tally, kind, key, index), blob in zip(reads, blobs, strict=True):
            with self._client.damaged.skipping(f"the key {key}"):
                tally.add(_tally_of(kind, blob or b"", index))
        return tallies

    def _rows(self, kind: str, series: Series, step_s: int, days: range) -> list[Floats]:
        """Give each day's rows, with 0 in the fields that another kind of key holds."""
        record, found = _RECORDS[kind], []
        columns = [1 + FIELDS.index(name) for name in record.names or ()]
        keys = [self._key(kind, series, step_s, day) for day in days]
        for day, key, blob in zip(days, keys, self._client.values(keys), strict=True):
            if not blob:
                continue
            with self._client.damaged.skipping(f"the key {key}"):
                stored = np.frombuffer(blob, record)[: DAY_S // step_s]
                rows = np.zeros((len(stored), 1 + len(FIELDS)))
                rows[:, 0] = np.arange(day, day + len(stored) * step_s, step_s)
                for column, name in zip(columns, record.names or (), strict=True):
                    rows[:, column] = stored[name]
                if not math.isfinite(rows.sum()):
                    raise ValueError
                found.append(rows)
        return found

    def _stays(self, series: Series, step_s: int, days: range) -> list[StayRecords]:
        found, keys = [], [self._key("stays", series, step_s, day) for day in days]
        for key, blob in zip(
            keys, self._client.call("EVAL", _JOINED, len(keys), *keys), strict=True
        ):
            with self._client.damaged.skipping(f"the key {key}"):
                found += [unpacked_stays(blob)] if blob else []
        return found

    def _heat_of(self, camera: str, hours: Sequence[int]) -> Heat:
        total, keys = no_heat(), [self._client.key("heat", camera, hour) for hour in hours]
        for hour, key, blob in zip(hours, keys, self._client.values(keys), strict=True):
            with self._client.damaged.skipping(f"the key {key}"):
                total += unpacked(blob) if blob else 0
                continue
            aside = self._client.key("damaged-heat", camera, hour)
            self._client.write([("SET", aside, blob or b""), ("DEL", key)], None)
        return total

    def _expiring(self, key: bytes, horizons_s: dict[int, float]) -> Command | None:
        name = key.decode(errors="replace")
        kind, *parts = name.removeprefix(self._client.key("")).split(":")
        with self._client.damaged.skipping(f"the key {name}"):
            if kind in (*_RECORDS, "stays"):
                ends_s, step_s = int(parts[-1]) + DAY_S, int(parts[-2])
            elif kind in ("heat", "damaged-heat", "crossings"):
                ends_s, step_s = int(parts[-1]) + HOUR_S, MINUTE_S
            # It holds its last day. The first release wrote 1, and gave it a time to live.
            elif kind == "series" and (day := int(self._client.call("GET", key) or 1)) > 1:
                ends_s, step_s = day + DAY_S, QUARTER_S
            else:
                return None
            return "DEL" if ends_s <= horizons_s[step_s] else "PERSIST", key
        return None


def _tally_of(kind: str, blob: bytes, index: int) -> Tally:
    if kind == "stays":
        return Tally(stays=merged(unpacked_stays(blob)[["length_s", "visits"]].tolist()))
    record = _RECORDS[kind]
    for values in np.frombuffer(blob, record)[index : index + 1].tolist():
        if not math.isfinite(sum(values)):
            raise ValueError
        return Tally(**dict(zip(record.names or (), values, strict=True)))
    return Tally()
