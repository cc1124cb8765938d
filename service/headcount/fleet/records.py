"""What a camera's holder leaves in Redis for other processes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from headcount.fleet.link import Link
from headcount.fleet.roster import TRUSTED_S
from headcount.outputs.redis_writes import Command
from headcount.results import FrameResult, Totals, to_json
from headcount.runtime.connection import Status


class Numbers(NamedTuple):
    """Where the next holder goes on from. They are written with each result, as one."""

    frame: int
    track: int
    totals: Mapping[str, Totals]

    @staticmethod
    def reading(link: Link, camera: str) -> Command:
        return "HMGET", link.key("numbers", camera), "frame", "track", "totals"

    @classmethod
    def parse(cls, frame: bytes | None, track: bytes | None, totals: bytes | None) -> Self:
        return cls(int(frame or 0), int(track or 1), json.loads(totals or "{}"))

    def saving(self, link: Link, camera: str) -> Command:
        fields = "frame", self.frame, "track", self.track, "totals", to_json(self.totals)
        return "HSET", link.key("numbers", camera), *fields


@dataclass(frozen=True)
class State:
    """How a camera is doing. `result` is the fresh one without its heads. It expires."""

    status: Status = "connecting"
    error: str | None = None
    worker: str | None = None
    url: str | None = None
    fps: float = 0.0
    overloaded: bool = False
    frames: int = 0
    dropped: Mapping[str, int] = field(default_factory=dict)
    result: FrameResult | None = None
    visitors: int = 0
    since: str | None = None
    remembered: int = 0

    @classmethod
    def parse(cls, record: bytes | None) -> Self:
        if record is None:
            return cls("offline", "no worker holds this camera: start one, or raise --capacity")
        # A later release may add fields.
        return cls(**{k: v for k, v in json.loads(record).items() if k in cls.__annotations__})

    def saving(self, link: Link, camera: str) -> Command:
        return "SET", link.key("state", camera), to_json(asdict(self)), "EX", TRUSTED_S
