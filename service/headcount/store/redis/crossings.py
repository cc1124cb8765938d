"""Single crossings in Redis: a string for each camera and hour, with a line of JSON for each."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from headcount.history.crossings import CROSSING, Crossing, first_id_at
from headcount.history.periods import DAY_S, HOUR_S
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command

_HOURS_AT_ONCE = 24
_IDS_PER_HOUR = first_id_at(HOUR_S)


def lines_by_key(client: Client, crossings: Mapping[str, Sequence[Crossing]]) -> dict[str, bytes]:
    lines = defaultdict(list)
    for camera, its_crossings in crossings.items():
        for each in its_crossings:
            key = _key(client, camera, each.id // _IDS_PER_HOUR)
            lines[key].append(b"\n" + CROSSING.dump_json(each))
    return {key: b"".join(its_lines) for key, its_lines in lines.items()}


class CrossingsWriter:
    """It writes at the length that it last knew, so a write that is repeated adds nothing."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lengths: dict[str, int] = {}

    def appending(self, crossings: Mapping[str, Sequence[Crossing]]) -> list[Command]:
        """Until they are `written`, each call must begin with the crossings of the last."""
        lines = lines_by_key(self._client, crossings)
        for key in lines.keys() - self._lengths.keys():
            self._lengths[key] = self._client.call("STRLEN", key)
        return [("SETRANGE", key, self._lengths[key], text) for key, text in lines.items()]

    def written(self) -> None:
        self._lengths = {}


def read(client: Client, camera: str, ids: range, kept_from_s: float) -> Iterator[Crossing]:
    first = max(ids.start, first_id_at(kept_from_s)) // _IDS_PER_HOUR
    last = min(ids.stop, first_id_at(time.time() + DAY_S)) // _IDS_PER_HOUR
    keys = [_key(client, camera, hour) for hour in range(first, last + 1)]
    for at in range(0, len(keys), _HOURS_AT_ONCE):
        some = keys[at : at + _HOURS_AT_ONCE]
        for key, text in zip(some, client.values(some), strict=True):
            found = []
            for line in (text or b"").split():
                with client.damaged.skipping(f"a part of the key {key}"):
                    found.append(CROSSING.validate_json(line))
            yield from (each for each in sorted(found) if each.id in ids)


def _key(client: Client, camera: str, hours: int) -> str:
    return client.key("crossings", camera, hours * HOUR_S)
