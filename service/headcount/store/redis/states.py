"""What workers say of themselves and of their cameras, for other processes to read."""

import json
from collections.abc import Sequence
from typing import Any

from headcount.results import to_json
from headcount.status import CameraState, WorkerLoad
from headcount.store.redis.client import Client, field_of
from headcount.store.redis.writes import Command

# What a worker says of itself and of its cameras is believed for this long.
TRUSTED_S = 3


def read_roster(client: Client) -> tuple[list[WorkerLoad], list[bytes], float]:
    """Give the workers that are alive, the ids of those that fell silent, and the time."""
    records, now_s = _announcements(client)
    alive = {}
    for name, fields in records.items():
        with client.damaged.skipping(field_of(client.key("workers"), name)):
            if fields:
                alive[name] = WorkerLoad(*(fields[each] for each in WorkerLoad._fields))
    return sorted(alive.values()), list(records.keys() - alive.keys()), now_s


def running_workers(client: Client) -> int:
    """Count the workers that are alive, whichever format they write."""
    return sum(map(bool, _announcements(client)[0].values()))


def _announcements(client: Client) -> tuple[dict[bytes, dict[str, Any] | None], float]:
    """Give each worker's record, or None if it is stale, and the time."""
    # Redis's clock is the only one that all machines share.
    (seconds, micros), records = client.run([("TIME",), ("HGETALL", key := client.key("workers"))])
    now_s, fresh = seconds + micros / 1e6, dict.fromkeys(records)
    for name, record in records.items():
        with client.damaged.skipping(field_of(key, name)):
            if abs(now_s - (fields := json.loads(record))["seen_s"]) < TRUSTED_S:
                fresh[name] = fields
    return fresh, now_s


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
