"""Plays faulty RTSP cameras to `headcount serve`, for longer than the tests do.

python -m bench.camera_faults [--cycles N] [--seconds S]
"""

import argparse
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rig import stream_faults
from tests.rig.scripted import ScriptedCamera
from tests.rig.service import Service

KEY_EVERY_S = 20
WARM_UP_CYCLES = 20


def heading(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def clocks(service, seconds):
    heading("Clock", "Frames kept a second", "Longest gap, s", "Longest dwell, s")
    for name, played in stream_faults.bad_clocks(service, seconds).items():
        gap_s = max(b["pts"] - a["pts"] for a, b in pairwise(played.results))
        dwell_s = max(result["zones"]["all"]["dwell_s"] for result in played.results)
        row(name, played.kept / seconds, gap_s, dwell_s)


def key_frames(service):
    heading("Stream", "First result, s", "Statuses", "Connections", "Counted as corrupt")
    for name, joined in stream_faults.join_midway(service, KEY_EVERY_S, KEY_EVERY_S - 1).items():
        row(name, joined.waited_s, ", ".join(joined.statuses), joined.connections, joined.corrupt)


def damage(service):
    heading("Key frame", "Transport", "Counted of 25", "Kept of 20", "Results of 0")
    for transport in ("tcp", "udp"):
        for codec in stream_faults.CODECS:
            kinds = [(codec, kind) for kind in stream_faults.DAMAGE]
            for name, played in stream_faults.damaged_key_frames(service, kinds, transport).items():
                empty = sum(not result["count"] for result in played.results)
                row(name, transport, played.corrupt, played.kept, empty)


def cycles(service, count):
    heading("Cycles", "Threads", "Descriptors", "RTSP sessions", "Memory, MB")
    marks = sorted({0, min(WARM_UP_CYCLES, count), *(count * part // 4 for part in (1, 2, 3, 4))})
    with ScriptedCamera(stream_faults.walkers("h264")) as camera:
        for first, last in pairwise(marks):
            stream_faults.cycle(service, camera, range(first, last))
            held = stream_faults.held(service, camera)
            row(last, held.threads, held.descriptors, held.sessions, held.memory_mb)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=200, help="of adding and removing a camera")
    parser.add_argument("--seconds", type=int, default=30, help="of each bad clock")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, Service(Path(folder)) as service:
        cycles(service, arguments.cycles)
        clocks(service, arguments.seconds)
        key_frames(service)
        damage(service)


if __name__ == "__main__":
    main()
