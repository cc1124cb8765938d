"""Times the tracking stage: its share of a frame on Mall, and a crowd matched by motion.

python -m bench.tracking_cost DATA
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np

import headcount
from headcount.detections import Detections
from headcount.stages import spent_s
from headcount.tracking.tracker import Tracker
from headcount_models.gnanet.peaks import Heads

CROWD, HEAD_PX, FOUND_SHARE = 1000, 12.0, 0.95
WIDTH, HEIGHT = 1920, 1080


def stages_ms(video):
    """Give the time of each stage of a frame, with default settings and decoding aside."""
    before = spent_s()
    frames = sum(1 for _ in headcount.analyze(video))
    spent = {stage: 1000 * (each - before[stage]) / frames for stage, each in spent_s().items()}
    return {stage: ms for stage, ms in spent.items() if ms and stage != "decode"}


def crowd_ms(frames=100):
    """Give each frame's time for people who walk in all directions, and are at times missed."""
    rng, tracker, times_ms = np.random.default_rng(0), Tracker(itertools.count(1)), []
    people, picture = round(CROWD / FOUND_SHARE), np.empty((HEIGHT, WIDTH, 3), np.uint8)
    xy, step = rng.uniform(0, (WIDTH, HEIGHT), (people, 2)), rng.normal(0, HEAD_PX / 2, (people, 2))
    for frame in range(frames):
        xy = (xy + step) % (WIDTH, HEIGHT)
        found = rng.permutation(xy)[:CROWD] + rng.normal(0, 1, (CROWD, 2))
        heads = Detections.of(Heads(found, np.ones(CROWD), np.full(CROWD, HEAD_PX)))
        started_s = time.process_time()
        tracker.update(heads, picture, frame / 5)
        times_ms.append(1000 * (time.process_time() - started_s))
    return times_ms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has mall")
    stages = stages_ms(parser.parse_args().data / "mall" / "mall.mp4")
    print("mall:", ", ".join(f"{stage} {ms:.1f} ms" for stage, ms in stages.items()))
    print(f"  tracking is {stages['tracking'] / sum(stages.values()):.0%} of a frame")
    times_ms = crowd_ms()
    print(f"{CROWD} heads by motion: mean {np.mean(times_ms):.1f} ms, most {max(times_ms):.1f} ms")


if __name__ == "__main__":
    main()
