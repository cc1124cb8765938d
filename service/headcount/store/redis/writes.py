"""The published keys, and writes that happen only while a lease is held."""

from collections.abc import Sequence
from typing import NamedTuple

from redis.client import Pipeline

from headcount.events import Event, Update
from headcount.results import to_json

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

    @property
    def unbroken(self) -> "Fence":
        """Give a lease's fence without its lock: that passes until somebody else takes it."""
        return Fence(self.token, self.keys[1:])


Write = tuple[Sequence[Command], Fence | None]


def queue(pipeline: Pipeline, commands: Sequence[Command], fence: Fence | None = None) -> None:
    """Behind a fence they run as one, whose reply tells whether they did."""
    if fence:
        words = [word for command in commands for word in (len(command), *command)]
        commands = [("EVAL", _IF_HELD, len(fence.keys), *fence.keys, fence.token, *words)]
    for command in commands:
        pipeline.execute_command(*command)  # type: ignore[no-untyped-call]


class PublishedKeys(NamedTuple):
    prefix: str

    def of_camera(self, camera_id: str, part: str) -> str:
        return f"{self.prefix}:camera:{camera_id}:{part}"

    def update(self, update: Update) -> list[Command]:
        stream, latest = (self.of_camera(update.camera, part) for part in ("frames", "latest"))
        if not update.result:
            return [("DEL", latest)]
        fresh_ms = int(update.fresh_s * 1000)
        return [
            *map(self.event, update.crossings),
            ("XADD", stream, "MAXLEN", "~", _FRAMES_KEPT, "*", "data", update.json),
            ("EXPIRE", stream, _IDLE_STREAM_S),
            ("SET", latest, update.json, "PX", fresh_ms) if fresh_ms > 0 else ("DEL", latest),
        ]

    def event(self, event: Event) -> Command:
        stream = f"{self.prefix}:events"
        return "XADD", stream, "MAXLEN", "~", _EVENTS_KEPT, "*", "data", to_json(event)
