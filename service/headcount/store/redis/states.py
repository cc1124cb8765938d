"""What the holders of cameras say of them, for other processes to read."""

import json
from collections.abc import Sequence

from headcount.results import to_json
from headcount.status import CameraState
from headcount.store.redis.client import Client
from headcount.store.redis.writes import Command

# What a worker says of itself and of its cameras is believed for this long.
TRUSTED_S = 4


def saving_state(client: Client, camera: str, state: CameraState) -> Command:
    return "SET", client.key("state", camera), to_json(vars(state)), "EX", TRUSTED_S


def read_states(client: Client, cameras: Sequence[str]) -> list[CameraState | None]:
    records = client.values([client.key("state", camera) for camera in cameras])
    return [_parse(record) if record else None for record in records]


def _parse(record: bytes) -> CameraState:
    # A later release may add fields.
    known = CameraState.__annotations__
    return CameraState(**{name: each for name, each in json.loads(record).items() if name in known})
