"""Times `analyze` on one core, in turns with an earlier commit, with default settings.

python -m bench.speed DATA [--against COMMIT] [--models NAME ...]

Each figure is the processor time for a kept frame, with decoding and without starting up. The last
compares an empty 1080p camera at 25 FPS with decoding it and doing nothing more.
"""

import argparse
import itertools
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

import headcount
from bench.hard_views import frames_of, rate_of
from tests.rig import media

ROOT = Path(__file__).parents[1]
PACKAGES = ("service", "models", "export")
LAST_RELEASE = "d873928"
FRAMES = 200
ROOM_S = (0, 40)
NOISE_LEVELS = 3
# The room is empty at first. After the start, its loop goes on for one round of economy's refresh.
EMPTY_S, START_S, ROUND_S = 4, 12, 60
# A shared machine's speed drifts by a third within seconds, so the turns are short.
TURN_FRAMES = 10
TIMING = """
import itertools, os, sys, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
import headcount
results = headcount.analyze(sys.argv[1], model=sys.argv[2])
next(results)
for line in sys.stdin:
    started_s = time.process_time()
    frames = sum(1 for _ in itertools.islice(results, int(line)))
    print(1000 * (time.process_time() - started_s), frames, flush=True)
"""


def unpack(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit, *PACKAGES], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def importing_from(root):
    return {"PYTHONPATH": os.pathsep.join(str(root / each) for each in PACKAGES)}


def started(root, video, model):
    command = [sys.executable, "-c", TIMING, video, model]
    return Popen(command, env=os.environ | importing_from(root), stdin=PIPE, stdout=PIPE, text=True)


def frame_ms(video, contenders):
    """Give the time of each contender, which is a source tree and a model."""
    sums = np.zeros((len(contenders), 2))
    with ExitStack() as stack:
        processes = [stack.enter_context(started(root, video, model)) for root, model in contenders]
        for _ in range(FRAMES // TURN_FRAMES):
            for process, total in zip(processes, sums, strict=True):
                print(TURN_FRAMES, file=process.stdin, flush=True)
                total += [float(each) for each in process.stdout.readline().split()]
    return sums[:, 0] / sums[:, 1]


def noisy(frames, fps, path, **options):
    """Scale them to 1080p, and add a sensor's noise."""
    rng = np.random.default_rng(0)
    noises = rng.normal(128, NOISE_LEVELS, (7, 1080, 1920, 1)).astype(np.uint8).repeat(3, 3)
    pictures = [
        cv2.addWeighted(cv2.resize(frame, (1920, 1080)), 1, noise, 1, -128)
        for frame, noise in zip(frames, itertools.cycle(noises))
    ]
    options |= {"maxrate": "4M", "bufsize": "4M"}
    return media.write_video(path, pictures, fps=fps, options=options)


def noisy_room(video, path):
    rate = round(rate_of(video))
    return noisy(itertools.islice(frames_of(video), *(rate * each for each in ROOM_S)), rate, path)


def empty_room(video, path):
    rate = round(rate_of(video))
    first = list(itertools.islice(frames_of(video), rate * EMPTY_S))
    once = noisy([first[n * rate // 25] for n in range(25 * EMPTY_S)], 25, path, g="50")
    looped = path.with_suffix(".h264")
    with av.open(once) as source, av.open(looped, "w") as raw:
        stream = raw.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = stream
            raw.mux(packet)
    looped.write_bytes(looped.read_bytes() * ((START_S + ROUND_S) // EMPTY_S + 1))
    return looped


def empty_ms(video):
    """Give the time of `analyze` for a kept frame, and that of decoding the five behind it."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with av.open(video) as source:
        source.streams.video[0].thread_count = 1
        turns = (headcount.analyze(video), 5), (source.decode(video=0), 25)
        spent_s = np.zeros((START_S + ROUND_S, len(turns)))
        for second, turn in np.ndindex(spent_s.shape):
            started_s = time.process_time()
            assert sum(1 for _ in itertools.islice(*turns[turn])) == turns[turn][1]
            spent_s[second, turn] = time.process_time() - started_s
    return 1000 * spent_s[START_S:].mean(0) / 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has mall, tracks and rooms")
    parser.add_argument("--against", default=LAST_RELEASE)
    parser.add_argument("--models", nargs="+", default=["default"])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        earlier, data = unpack(options.against, Path(scratch)), options.data
        visited = data / "rooms" / "one-by-one-person-detection.mp4"
        room = noisy_room(visited, earlier / "room.mp4")
        for video in (data / "mall" / "mall.mp4", data / "tracks" / "pets09-s2l1.mp4", room):
            contenders = [(earlier, "default"), *((ROOT, model) for model in options.models)]
            before_ms, *times_ms = frame_ms(video, contenders)
            print(f"{video.stem}: {options.against} {before_ms:.1f} ms", flush=True)
            for model, now_ms in zip(options.models, times_ms, strict=True):
                print(f"  {model} {now_ms:.1f} ms, {before_ms / now_ms:.2f}× as fast", flush=True)
        whole_ms, decoding_ms = empty_ms(empty_room(visited, earlier / "empty.mp4"))
        print(f"empty: {whole_ms:.1f} ms, {whole_ms / decoding_ms:.2f}× the time of decoding")


if __name__ == "__main__":
    main()
