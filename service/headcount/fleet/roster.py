"""The workers that are alive, and which of them should take or give up a camera."""

import heapq
from collections import Counter
from collections.abc import Sequence

from headcount.results import to_json
from headcount.status import WorkerLoad
from headcount.store.redis.client import Client
from headcount.store.redis.states import read_roster


def announce(client: Client, me: WorkerLoad) -> tuple[list[WorkerLoad], set[str]]:
    """Give all members, and strike off and name the others that fell silent."""
    alive, silent, now_s = read_roster(client)
    record = to_json({"seen_s": now_s, **me._asdict()})
    key = client.key("workers")
    client.run([*(("HDEL", key, each) for each in silent), ("HSET", key, me.id, record)])
    members = [me, *(each for each in alive if each.id != me.id)]
    return members, {each.decode(errors="replace") for each in silent} - {me.id}


def leave(client: Client, worker_id: str) -> None:
    client.call("HDEL", client.key("workers"), worker_id)


def quotas(workers: Sequence[WorkerLoad], free: int) -> Counter[str]:
    """Deal out free cameras, each to the worker that is then the least loaded."""
    turns = (
        (each.load(more), each.id)
        for each in workers
        for more in range(1, min(each.room, free) + 1)
    )
    return Counter(worker for _, worker in heapq.nsmallest(free, turns))


def giver(workers: Sequence[WorkerLoad]) -> str | None:
    """Name the one worker that should give up a camera: for its overload, or to even the load."""
    emptiest = min((each.load(1) for each in workers if each.room > 0), default=None)
    movers = [(each.room < 0, each.load(), each.id) for each in workers if each.movable]
    if emptiest is None or not movers:
        return None
    overloaded, load, name = max(movers)
    return name if overloaded or emptiest < load else None


def roomiest(workers: Sequence[WorkerLoad]) -> str | None:
    room, name = max((each.room, each.id) for each in workers)
    return name if room > 0 else None


def needs_room(workers: Sequence[WorkerLoad], *, unassigned: bool) -> bool:
    """Tell whether a camera waits for a place that no worker offers."""
    waits = unassigned or any(each.room < 0 and each.movable for each in workers)
    return waits and not roomiest(workers)
