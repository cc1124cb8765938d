"""The workers that are alive, and which of them should take or give up a camera."""

import heapq
from collections import Counter
from collections.abc import Sequence

from headcount.results import to_json
from headcount.status import WorkerLoad
from headcount.store.redis.client import Client
from headcount.store.redis.states import roll


def announce(client: Client, me: WorkerLoad) -> list[WorkerLoad]:
    """Give all members, and strike off those that fell silent."""
    alive, silent, now_s = roll(client)
    record = to_json({"seen_s": now_s, **me._asdict()})
    key = client.key("workers")
    client.run([*(("HDEL", key, each) for each in silent), ("HSET", key, me.id, record)])
    return [me, *(each for each in alive if each.id != me.id)]


def leave(client: Client, worker_id: str) -> None:
    client.call("HDEL", client.key("workers"), worker_id)


def quotas(workers: Sequence[WorkerLoad], free: int) -> Counter[str]:
    """Deal out free cameras, each to the worker that is then the least loaded."""
    turns = (
        (each.load(more), each.id)
        for each in workers
        for more in range(1, min(each.capacity - each.held, free) + 1)
    )
    return Counter(worker for _, worker in heapq.nsmallest(free, turns))


def giver(workers: Sequence[WorkerLoad]) -> str | None:
    """Name the one worker that should give up a camera, if that would even out the load."""
    fullest = max(((each.load(), each.id) for each in workers if each.movable), default=None)
    if fullest and min(each.load(1) for each in workers) < min(fullest[0], 1 + 1e-9):
        return fullest[1]
    return None


def roomiest(workers: Sequence[WorkerLoad]) -> str:
    return max((each.capacity - each.held, each.id) for each in workers)[1]
