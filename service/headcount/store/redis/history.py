"""History's rows in Redis: a string of fixed records for each series and day, and hourly heat maps.

The keys have no time to live, as Redis would drop them all if its clock leapt ahead.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from headcount.analytics.geometry import Floats
from headcount.history.crossings import Crossing
from headcount.history.periods import DAY_S, HOUR_S, LONGEST_DAYS
from headcount.history.rollup import FIELDS, Heat, Rollup, Series, values_of
from headcount.history.rows import Deletion, Period, Rows, Span, Write
from headcount.history.stays import STAY, StayRecords
from headcount.results import CameraTotals
from headcount.store import records
from headcount.store.redis import crossings
from headcount.store.redis.client import Client
from headcount.store.redis.sales import RedisSales
from headcount.store.redis.writes import Command, Fence

RECORD = np.dtype([(n, "<f4" if type(getattr(Rollup(), n)) is float else "<u4") for n in FIELDS])
NOTES = "notes"
# A day's stays are a hash, by period. Joining them in Redis spares us a reply for each period.
_JOINED = """
local days = {}
for at, key in ipairs(KEYS) do days[at] = table.concat(redis.call('HVALS', key)) end
return days
"""
_HOURS_AT_ONCE = 1000
_HOURLY = {"heat": "heat", "damaged-heat": "heat", "crossings": "crossings"}


class RedisRows:
    def __init__(self, client: Client, fence: Fence | None) -> None:
        self._client, self._fence, self._damaged = client, fence, client.damaged
        self.sales = RedisSales(client, fence)

    def put(self, write: Write) -> None:
        key, commands = self._client.key, list(self._putting(write.rollups))
        commands += [("SET", key("heat", *at), records.packed(c)) for at, c in write.heat.items()]
        for camera, its_crossings in write.crossings.items():
            commands += crossings.appending(self._client, camera, its_crossings)
        commands += [saving_totals(self._client, *each) for each in write.totals.items()]
        self._client.write(commands, self._fence)

    def get(self, spans: Sequence[Span]) -> list[Rows]:
        """It asks Redis once, because every camera needs this as each minute begins."""
        reads = [(span, kind, self._days(kind, span)) for span in spans for kind in _kinds(span)]
        commands: list[Command] = [
            ("MGET", *days) if kind == "rollups" else ("EVAL", _JOINED, len(days), *days)
            for _, kind, days in reads
        ]
        replies = zip(reads, self._client.run(commands) if commands else [], strict=True)
        found = {
            (span, kind): [(key, days[key], b) for key, b in zip(days, blobs, strict=True) if b]
            for (span, kind, days), blobs in replies
        }
        return [
            Rows(
                self._numbers(span, found.get((span, "rollups"), [])),
                self._stays(found.get((span, "stays"), [])),
            )
            for span in spans
        ]

    def heat_maps(self, camera: str, hours: range) -> dict[int, Heat]:
        client, maps, now = self._client, {}, int(time.time()) // HOUR_S * HOUR_S
        if len(hours) > _HOURS_AT_ONCE:
            first = max(hours.start, now - LONGEST_DAYS * DAY_S)
            hours = range(first, min(hours.stop, now + DAY_S), HOUR_S)
        for at in range(0, len(hours), _HOURS_AT_ONCE):
            keys = {client.key("heat", camera, h): h for h in hours[at : at + _HOURS_AT_ONCE]}
            for (key, hour), blob in zip(keys.items(), client.values([*keys]), strict=True):
                if not blob:
                    continue
                with self._damaged.skipping(f"the key {key}"):
                    maps[hour] = records.unpacked(blob)
                if hour not in maps:
                    aside = client.key("damaged-heat", camera, hour)
                    client.write([("SET", aside, blob), ("DEL", key)], None)
        return maps

    def crossings(self, camera: str, ids: range, line: str | None) -> Iterator[Crossing]:
        return crossings.read(self._client, camera, ids, line)

    def series(self) -> list[Series]:
        found = set()
        for key in (key for keys in self._client.scan("series") for key in keys):
            with self._damaged.skipping(f"the key {key!r}"):
                _, camera, *shape = self._parts(key)
                found.add(records.read_series(camera, ":".join(shape)))
        return sorted(found)

    def knows(self, series: Series) -> bool:
        return bool(self._client.call("EXISTS", self._key("series", series)))

    def delete(self, deletions: Sequence[Deletion]) -> Iterator[None]:
        client, emptied, remaining = self._client, set[str](), set[str]()
        for keys in client.scan():
            commands: list[Command] = []
            for key in keys:
                kind, *parts = self._parts(key)
                with self._damaged.skipping(f"the key {key.decode(errors='replace')}"):
                    if deleted := _is_deleted(kind, parts, deletions):
                        commands.append(("DEL", key))
                    if deleted and kind == "crossings":
                        commands.append(crossings.unlisting(client, *parts))
                    if kind == "rollups":
                        (emptied if deleted else remaining).add(client.key("series", *parts[:-2]))
            client.write(commands, self._fence)
            yield
        client.write([("DEL", key) for key in emptied - remaining], self._fence)

    def notes(self) -> Mapping[str, float]:
        stored = self._client.call("HGETALL", key := self._client.key(NOTES))
        named = {name.decode(errors="replace"): number for name, number in stored.items()}
        return records.read_notes(named, self._damaged, f"the key {key}")

    def note(self, numbers: Mapping[str, float]) -> None:
        key = self._client.key(NOTES)
        self._client.write(
            [("HSET", key, name, str(n)) for name, n in numbers.items()], self._fence
        )

    def _key(self, kind: str, series: Series, *period: int) -> str:
        return self._client.key(kind, series.camera, records.shape_name(series), *period)

    def _parts(self, key: bytes) -> list[str]:
        return key.decode(errors="replace").removeprefix(self._client.key("")).split(":")

    def _days(self, kind: str, span: Span) -> dict[str, int]:
        days = range(span.first_s - span.first_s % DAY_S, span.last_s, DAY_S)
        return {self._key(kind, span.series, span.step_s, day): day for day in days}

    def _putting(self, rollups: Mapping[Period, Rollup]) -> Iterator[Command]:
        """Periods that follow each other within a day take one command."""

        def run_of(numbered: tuple[int, Period]) -> tuple[Series, int, int, int]:
            number, (series, step_s, start_s) = numbered
            return series, step_s, start_s - start_s % DAY_S, start_s // step_s - number

        for series in {period.series for period in rollups}:
            yield "SET", self._key("series", series), 1
        for (series, step_s, day, _), run in groupby(enumerate(sorted(rollups)), run_of):
            periods = [period for _, period in run]
            first = (periods[0].start_s - day) // step_s
            blob = np.array([values_of(rollups[each]) for each in periods], RECORD).tobytes()
            yield (
                "SETRANGE",
                self._key("rollups", series, step_s, day),
                first * RECORD.itemsize,
                blob,
            )
            for index, period in enumerate(periods, first):
                if stays := rollups[period].stays:
                    blob = records.packed_stays(period.start_s, stays)
                    yield "HSET", self._key("stays", series, step_s, day), index, blob

    def _numbers(self, span: Span, days: list[tuple[str, int, bytes]]) -> Floats:
        starts, blobs = [np.empty(0, int)], []
        for key, day, blob in days:
            count, rest = divmod(len(blob), RECORD.itemsize)
            if rest or count * span.step_s > DAY_S:
                self._damaged.note(f"the key {key}")
            else:
                starts.append(np.arange(day, day + count * span.step_s, span.step_s))
                blobs.append(blob)
        within = slice(*(all_starts := np.concatenate(starts)).searchsorted(span[2:4]))
        stored = np.frombuffer(b"".join(blobs), RECORD)[within]
        numbers: Floats = np.array([all_starts[within], *(stored[n] for n in FIELDS)], float).T
        sound = np.isfinite(numbers.sum(1))
        for day in {int(start) // DAY_S * DAY_S for start in numbers[~sound, 0]}:
            self._damaged.note(f"the key {self._key('rollups', span.series, span.step_s, day)}")
        return numbers if sound.all() else numbers[sound]

    def _stays(self, days: list[tuple[str, int, bytes]]) -> StayRecords:
        found = [b""]
        for key, _, blob in days:
            with self._damaged.skipping(f"the key {key}"):
                records.unpacked_stays(blob)
                found.append(blob)
        return np.frombuffer(b"".join(found), STAY)


def saving_totals(client: Client, camera: str, totals: CameraTotals) -> Command:
    return "HSET", client.key("numbers", camera), "totals", records.totals_record(totals)


def _kinds(span: Span) -> tuple[str, ...]:
    if span.first_s >= span.last_s:
        return ()
    return ("rollups", "stays") if span.series.kind in ("zone", "flow") else ("rollups",)


def _is_deleted(kind: str, parts: Sequence[str], deletions: Sequence[Deletion]) -> bool:
    """A key goes whole, by the end of its day or hour."""
    if kind not in ("rollups", "stays", *_HOURLY):
        return False
    its_kind = _HOURLY.get(kind) or int(parts[-2])
    end_s = int(parts[-1]) + (HOUR_S if kind in _HOURLY else DAY_S)
    return any(each.kind == its_kind and each.after_s < end_s <= each.until_s for each in deletions)
