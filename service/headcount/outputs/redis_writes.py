"""The published keys, and writes that happen only while a lease is held."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from redis.client import Pipeline

from headcount.results import FORMAT_VERSION, to_json

Command = tuple[str | bytes | int, ...]

_FRAMES_KEPT = 1500
_EVENTS_KEPT = 10_000
_IDLE_STREAM_S = 24 * 3600
# After the token come the commands, each led by its length.
_IF_HELD = """
for _, key in ipairs(KEYS) do
  if redis.call('GET', key) ~= ARGV[1] then return 0 end
end
local at = 2
while at <= #ARGV do
  redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return 1
"""


class Fence(NamedTuple):
    """It lets a write pass while each of the keys holds the token."""

    token: str
    keys: tuple[str, ...]


def queue(pipeline: Pipeline, commands: Sequence[Command], fence: Fence | None = None) -> None:
    """Behind a fence they run as one, whose reply tells whether they did."""
    if fence:
        words = [word for command in commands for word in (len(command), *command)]
        commands = [("EVAL", _IF_HELD, len(fence.keys), *fence.keys, fence.token, *words)]
    for command in commands:
        pipeline.execute_command(*command)  # type: ignore[no-untyped-call]


class Published(NamedTuple):
    prefix: str

    def of_camera(self, camera_id: str, part: str) -> str:
        return f"{self.prefix}:camera:{camera_id}:{part}"

    def frame(self, camera_id: str, json: str, fresh_s: float) -> list[Command]:
        stream = self.of_camera(camera_id, "frames")
        return [
            ("XADD", stream, "MAXLEN", "~", _FRAMES_KEPT, "*", "data", json),
            ("EXPIRE", stream, _IDLE_STREAM_S),
            ("SET", self.of_camera(camera_id, "latest"), json, "PX", int(fresh_s * 1000)),
        ]

    def withdrawal(self, camera_id: str) -> Command:
        """Remove a camera's `latest`, which is no longer true."""
        return "DEL", self.of_camera(camera_id, "latest")

    def event(self, event: Mapping[str, object]) -> Command:
        json = to_json({"version": FORMAT_VERSION, **event})
        return "XADD", f"{self.prefix}:events", "MAXLEN", "~", _EVENTS_KEPT, "*", "data", json
