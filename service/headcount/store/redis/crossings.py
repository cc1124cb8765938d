"""Single crossings in Redis: a string for each line and hour, with a line of JSON for each.

A sorted set lists a camera's strings, so that only those which exist are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from headcount.history.crossings import CROSSING, Crossing, first_id_at
from headcount.history.periods import HOUR_S
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command

_HOURS_AT_ONCE = 24
_IDS_PER_HOUR = first_id_at(HOUR_S)


def appending(client: Client, camera: str, crossings: Iterable[Crossing]) -> Iterator[Command]:
    texts = defaultdict(list)
    for each in crossings:
        texts[each.line, _hour_of(each.id)].append(b"\n" + CROSSING.dump_json(each))
    for (line, hour), parts in texts.items():
        yield "APPEND", client.key("crossings", camera, line, hour), b"".join(parts)
        yield "ZADD", client.key("crossing-hours", camera), hour, f"{line}:{hour}"


def unlisting(client: Client, camera: str, line: str, hour: str) -> Command:
    return "ZREM", client.key("crossing-hours", camera), f"{line}:{hour}"


def read(client: Client, camera: str, ids: range, line: str | None) -> Iterator[Crossing]:
    listing, by_hour = client.key("crossing-hours", camera), defaultdict(list)
    for name in client.call("ZRANGEBYSCORE", listing, _hour_of(ids.start), _hour_of(ids.stop)):
        its_line, _, hour = name.decode(errors="replace").partition(":")
        if line in (None, its_line):
            by_hour[hour].append(client.key("crossings", camera, its_line, hour))
    hours = list(by_hour.values())
    for at in range(0, len(hours), _HOURS_AT_ONCE):
        some = hours[at : at + _HOURS_AT_ONCE]
        texts = iter(client.values([key for keys in some for key in keys]))
        for keys in some:
            # A write that was repeated after a lost reply is there twice.
            found = {each for key in keys for each in parsed(client, key, next(texts))}
            yield from (each for each in sorted(found) if each.id in ids)


def parsed(client: Client, key: str, text: bytes | None) -> list[Crossing]:
    found = []
    for record in (text or b"").split():
        with client.damaged.skipping(f"a part of the key {key}"):
            found.append(CROSSING.validate_json(record))
    return found


def _hour_of(crossing_id: int) -> int:
    return crossing_id // _IDS_PER_HOUR * HOUR_S
