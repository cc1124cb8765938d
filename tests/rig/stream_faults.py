"""Faults of streams, played to a running service. Tests run them briefly, and bench/ at length."""

import random
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import numpy as np
import psutil

from tests.rig import media
from tests.rig.scripted import CLOCK_HZ, FPS, ScriptedCamera, encode
from tests.rig.waiting import eventually

CODECS = ("h264", "hevc")
EVERYWHERE = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
CLOCKS = {
    "ahead": lambda at_s: at_s + 60 * (at_s >= 2),
    "back": lambda at_s: 1000 + at_s - 60 * (at_s >= 2),
    "wraps": lambda at_s: 2**32 / CLOCK_HZ - 2 + at_s,
    "absent": lambda at_s: 0,
    "stray": lambda at_s: at_s + 3 * 3600 * (at_s == 2),
}


def _with_middle(payloads, payload):
    middle = len(payloads) // 2
    return [*payloads[:middle], payload, *payloads[middle + 1 :]]


DAMAGE = {
    "lost": lambda payloads: [None] * len(payloads),
    "unsent": lambda payloads: [],
    "holed": lambda payloads: _with_middle(payloads, None),
    "garbled": lambda payloads: _with_middle(
        payloads, payloads[len(payloads) // 2][:8] + random.Random(0).randbytes(500)
    ),
}


@cache
def walkers(codec, key_every_s=1):
    """A small part of the sample that always has people, over 3 s or one key-frame interval."""
    frames = media.sample_at_25_fps(3, (768, 576))
    part = [np.ascontiguousarray(frame[112:304, 448:704]) for frame in frames]
    there_and_back = part + part[::-1]
    length = max(3, key_every_s) * FPS
    pictures = [there_and_back[index % len(there_and_back)] for index in range(length)]
    return encode(pictures, codec, key_every_s * FPS)


@dataclass(frozen=True)
class Played:
    """`kept` counts the frames that were chosen, whether or not there was time for them."""

    results: list
    kept: int
    corrupt: int


def play(service, cameras, **settings):
    """Register cameras that hang up after a while, and give what came of each by then."""
    with ExitStack() as stack:
        for name, camera in cameras.items():
            service.add(name, stack.enter_context(camera).url, **settings)
        for name in cameras:
            service.wait_for(name, "offline", 120)
    played = {name: _played(service, name) for name in cameras}
    for name in cameras:
        service.http.delete(f"/v1/cameras/{name}")
    return played


def _played(service, name):
    overload, corrupt = (
        service.metric("headcount_frames_dropped_total", camera=name, reason=reason)
        for reason in ("overload", "corrupt")
    )
    results = service.http.get(f"/v1/cameras/{name}/frames").json()["items"]
    analysed = service.metric("headcount_frames_total", camera=name)
    return Played(results, int(analysed + overload), int(corrupt))


def bad_clocks(service, seconds):
    cameras = {
        name: ScriptedCamera(walkers("h264"), stamp_s=clock, seconds=seconds)
        for name, clock in CLOCKS.items()
    }
    return play(service, cameras, zones=[EVERYWHERE])


def damaged_key_frames(service, kinds, transport):
    """Play 4 s for each (codec, damage). The damage hits the key frame at 1 s."""
    cameras = {
        f"{codec}-{kind}": ScriptedCamera(walkers(codec).edited(FPS, DAMAGE[kind]), seconds=4)
        for codec, kind in kinds
    }
    return play(service, cameras, transport=transport)


@dataclass(frozen=True)
class Joined:
    waited_s: float
    statuses: list
    connections: int
    corrupt: int


def join_midway(service, key_every_s, wait_s):
    """Join streams `wait_s` before a key frame, and watch each until its first result."""
    cameras = {}
    for codec in CODECS:
        clip = walkers(codec, key_every_s)
        for name, announced in ((codec, True), (f"{codec}-bare", False)):
            start = (key_every_s - wait_s) * FPS
            cameras[name] = ScriptedCamera(clip, start=start, announced=announced)
    statuses, joined = {name: {} for name in cameras}, {}

    def all_joined():
        for name in cameras.keys() - joined.keys():
            view = service.camera(name)
            statuses[name][view["status"]] = None
            if view["count"] is not None:
                joined[name] = Joined(
                    time.monotonic() - started_s,
                    list(statuses[name]),
                    cameras[name].connections,
                    _played(service, name).corrupt,
                )
        time.sleep(0.2)
        return len(joined) == len(cameras)

    with ExitStack() as stack:
        started_s = time.monotonic()
        for name, camera in cameras.items():
            service.add(name, stack.enter_context(camera).url)
        eventually(all_joined, wait_s + 40)
        for name in cameras:
            service.http.delete(f"/v1/cameras/{name}")
    return joined


@dataclass(frozen=True)
class Held:
    """What the service holds with no camera. `threads` includes those of libraries."""

    threads: int
    descriptors: int
    sessions: int
    memory_mb: float


def cycle(service, camera, numbers):
    """Add and remove a camera under new ids. Every other time, it has given a result by then."""
    for number in numbers:
        name, connections = f"cycle-{number}", camera.connections
        service.add(name, camera.url, zones=[EVERYWHERE], transport=("tcp", "udp")[number // 2 % 2])
        eventually(lambda before=connections: camera.connections > before)
        if number % 2:
            eventually(lambda name=name: service.camera(name)["count"] is not None)
        assert service.http.delete(f"/v1/cameras/{name}").status_code == 204
    eventually(lambda: not camera.open)


def held(service, camera):
    process = psutil.Process(service.process.pid)
    memory_mb = process.memory_info().rss / 1e6
    return Held(process.num_threads(), process.num_fds(), len(camera.sessions), memory_mb)
