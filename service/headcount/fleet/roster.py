"""The workers that are alive, and which of them should take or give up a camera."""

import heapq
import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from headcount.fleet.link import Link
from headcount.results import to_json

# What a worker says of itself and of its cameras is believed for this long.
TRUSTED_S = 4


class Member(NamedTuple):
    """`movable` counts the cameras that it holds which are in no group."""

    id: str
    url: str
    capacity: int
    held: int
    movable: int

    def load(self, more: int = 0) -> float:
        return (self.held + more) / self.capacity


def members(link: Link) -> list[Member]:
    return _roll(link)[0]


def announce(link: Link, me: Member) -> list[Member]:
    """Give all members, and strike off those that fell silent."""
    alive, silent, now_s = _roll(link)
    record = to_json({"seen_s": now_s, **me._asdict()})
    key = link.key("workers")
    link.run([*(("HDEL", key, each) for each in silent), ("HSET", key, me.id, record)])
    return [me, *(each for each in alive if each.id != me.id)]


def leave(link: Link, worker_id: str) -> None:
    link.call("HDEL", link.key("workers"), worker_id)


def _roll(link: Link) -> tuple[list[Member], list[str], float]:
    # Redis's clock is the only one that all machines share.
    (seconds, micros), records = link.run([("TIME",), ("HVALS", link.key("workers"))])
    now_s, alive, silent = seconds + micros / 1e6, [], []
    for fields in map(json.loads, records):
        if abs(now_s - fields["seen_s"]) < TRUSTED_S:
            alive.append(Member(*(fields[name] for name in Member._fields)))
        else:
            silent.append(fields["id"])
    return sorted(alive), silent, now_s


def quotas(workers: Sequence[Member], free: int) -> Counter[str]:
    """Deal out free cameras, each to the worker that is then the least loaded."""
    turns = (
        (each.load(more), each.id)
        for each in workers
        for more in range(1, min(each.capacity - each.held, free) + 1)
    )
    return Counter(worker for _, worker in heapq.nsmallest(free, turns))


def giver(workers: Sequence[Member]) -> str | None:
    """Name the one worker that should give up a camera, if that would even out the load."""
    fullest = max(((each.load(), each.id) for each in workers if each.movable), default=None)
    if fullest and min(each.load(1) for each in workers) < min(fullest[0], 1 + 1e-9):
        return fullest[1]
    return None


def roomiest(workers: Sequence[Member]) -> str:
    return max((each.capacity - each.held, each.id) for each in workers)[1]
