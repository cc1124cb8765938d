"""Times `analyze` on one core, in turns with an earlier commit, with default settings.

python -m bench.speed DATA [--against COMMIT] [--models NAME ...]

Each figure is the processor time for a kept frame, with decoding and without starting up.
"""

import argparse
import itertools
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from bench.hard_views import frames_of, rate_of
from tests.rig import media

ROOT = Path(__file__).parents[1]
PACKAGES = ("service", "models", "export")
FIRST_RELEASE = "ee88a62"
FRAMES = 200
ROOM_S = (0, 40)
NOISE_LEVELS = 3
TIMING = """
import itertools, os, sys, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
import headcount
results = headcount.analyze(sys.argv[1], model=sys.argv[2])
next(results)
started_s = time.process_time()
frames = sum(1 for _ in itertools.islice(results, int(sys.argv[3])))
print(1000 * (time.process_time() - started_s) / frames)
"""


def frame_ms(root, video, model):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(root / p) for p in PACKAGES)}
    command = [sys.executable, "-c", TIMING, video, model, str(FRAMES)]
    return float(subprocess.check_output(command, env=environment))


def noisy_room(video, path):
    """Scale the room to 1080p, and add a sensor's noise."""
    rate, rng = round(rate_of(video)), np.random.default_rng(0)
    noises = rng.normal(128, NOISE_LEVELS, (7, 1080, 1920, 1)).astype(np.uint8).repeat(3, 3)
    frames = itertools.islice(frames_of(video), *(rate * each for each in ROOM_S))
    pictures = [
        cv2.addWeighted(cv2.resize(frame, (1920, 1080)), 1, noise, 1, -128)
        for frame, noise in zip(frames, itertools.cycle(noises))
    ]
    return media.write_video(path, pictures, fps=rate, options={"maxrate": "4M", "bufsize": "4M"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has mall, tracks and rooms")
    parser.add_argument("--against", default=FIRST_RELEASE)
    parser.add_argument("--models", nargs="+", default=["default"])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        earlier, data = Path(scratch), options.data
        archive = subprocess.check_output(["git", "archive", options.against, *PACKAGES], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        room = noisy_room(data / "rooms" / "one-by-one-person-detection.mp4", earlier / "room.mp4")
        for video in (data / "mall" / "mall.mp4", data / "tracks" / "pets09-s2l1.mp4", room):
            before_ms = frame_ms(earlier, video, "default")
            print(f"{video.stem}: {options.against} {before_ms:.1f} ms", flush=True)
            for model in options.models:
                now_ms = frame_ms(ROOT, video, model)
                print(f"  {model} {now_ms:.1f} ms, {before_ms / now_ms:.1f}× as fast", flush=True)


if __name__ == "__main__":
    main()
