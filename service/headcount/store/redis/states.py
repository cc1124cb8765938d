"""What workers say of themselves and of their cameras, for other processes to read."""

import json
from collections.abc import Sequence

from headcount.results import to_json
from headcount.status import CameraState, WorkerLoad
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command

# What a worker says of itself and of its cameras is believed for this long.
TRUSTED_S = 4


def roll(client: Client) -> tuple[list[WorkerLoad], list[bytes], float]:
    """Give the workers that are alive, the ids of those that fell silent, and the time."""
    # Redis's clock is the only one that all machines share.
    (seconds, micros), records = client.run([("TIME",), ("HGETALL", client.key("workers"))])
    now_s, alive, silent = seconds + micros / 1e6, [], []
    for name, record in records.items():
        with client.damaged.skipping(f"the field {name!r} of the key {client.key('workers')}"):
            fields = json.loads(record)
            if abs(now_s - fields["seen_s"]) < TRUSTED_S:
                alive.append(WorkerLoad(*(fields[each] for each in WorkerLoad._fields)))
                continue
        silent.append(name)
    return sorted(alive), silent, now_s


def saving_state(client: Client, camera: str, state: CameraState) -> Command:
    return "SET", client.key("state", camera), to_json(vars(state)), "EX", TRUSTED_S


def read_states(client: Client, cameras: Sequence[str]) -> list[CameraState | None]:
    keys = [client.key("state", camera) for camera in cameras]
    records = zip(keys, client.values(keys), strict=True)
    return [_parse(client, key, record) if record else None for key, record in records]


def _parse(client: Client, key: str, record: bytes) -> CameraState | None:
    with client.damaged.skipping(f"the key {key}"):
        return CameraState(**json.loads(record))
    return None
