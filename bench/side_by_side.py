"""Times headcount and what users would otherwise run, in turns on the same frames, and scores them.

python -m bench.side_by_side DATA [--model NAME]

Each figure is processor time on one core, without decoding. The slow contenders take every tenth
frame, and all are scored on those.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch

from bench import nano
from bench.detr import Detr
from headcount import offline
from headcount.inference.loading import load_model, model_folder
from headcount.ingest.frames import FrameShaper
from headcount.pipeline import Pipeline
from headcount.settings.camera import SourceSettings
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.data.labels import read_rgb
from headcount_models.data.still_sets import read_shanghaitech
from headcount_models.gnanet.counting import MIN_SCORE, likely_count
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.runner import TorchRunner

TURN = 10
SETTINGS = SourceSettings()


class Contest:
    def __init__(self, model):
        self.model, folder = load_model(model, device="cpu"), model_folder(model)
        self.bare, self.eager = OnnxRunner(folder), TorchRunner.load(folder)
        self.pipeline, self.shaper = Pipeline("mall", self.model, SETTINGS), FrameShaper(SETTINGS)
        self.nanos = {size: nano.session(*size) for size in ((640, 640), (640, 480))}
        self.detr = Detr()
        self.times_s = defaultdict(list)

    def timed(self, name, work, *arguments):
        started_s = time.process_time()
        result = work(*arguments)
        self.times_s[name].append(time.process_time() - started_s)
        return result

    def push(self, decoded):
        return self.pipeline.push(self.shaper.shape(decoded))

    def run_bare(self, picture):
        self.bare.maps([self.bare.encode(picture)] * 3)

    def run_nano(self, size, picture):
        below = size[1] - len(picture)
        boxed = cv2.copyMakeBorder(picture, 0, below, 0, 0, cv2.BORDER_CONSTANT)
        self.nanos[size].run(None, {"pictures": cv2.dnn.blobFromImage(boxed, 1 / 255)})

    def count(self, runner, pictures):
        """One picture is a still."""
        clip = [runner.encode(pad(each)) for each in pictures] * (3 // len(pictures))
        peaks = find_heads(runner.maps(clip), pictures[0].shape[1::-1], MIN_SCORE)
        return likely_count(peaks, self.model.threshold, self.model.easing)

    def video(self, frames):
        """Give each contender's counts of the middle frame of each turn."""
        counts, results = defaultdict(list), []
        for start in range(0, len(frames) - TURN + 1, TURN):
            turn, middle = frames[start : start + TURN], TURN // 2
            pictures = [decoded.render() for decoded in turn]
            for decoded in turn:
                results += self.timed("pipeline", self.push, decoded)
            counts["pipeline"].append(results[start + middle].result["count"])
            for picture in pictures:
                self.timed("bare model", self.run_bare, picture)
            for size in self.nanos:
                for picture in pictures[:3]:
                    self.timed("nano {}×{}".format(*size), self.run_nano, size, picture)
            clip = pictures[middle - 1 : middle + 2]
            counts["eager torch"].append(self.timed("eager torch", self.count, self.eager, clip))
            counts["DETR-R50"].append(self.timed("DETR-R50", self.detr.counts, pictures[middle]))
        return counts

    def stills(self, pictures):
        return {
            "pipeline": [self.count(self.bare, [each]) for each in pictures],
            "eager torch": [self.count(self.eager, [each]) for each in pictures],
            "DETR-R50": [self.detr.counts(each) for each in pictures],
        }


def errors(counts, truth):
    """Give each MAE. DETR has a count for each of several thresholds, and gets its best."""
    return {name: abs(np.transpose(found) - truth).mean(-1).min() for name, found in counts.items()}


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has mall and shanghaitech-b")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    data, contest = options.data, Contest(options.model)

    with offline.open_source(str(data / "mall" / "mall.mp4"), SETTINGS, None) as recording:
        frames = list(recording.frames)
    rows = np.loadtxt(data / "mall" / "heads.csv", delimiter=",", skiprows=1)
    mall = errors(contest.video(frames), np.bincount(rows[:, 0].astype(int))[TURN // 2 :: TURN])
    labelled = read_shanghaitech(data / "shanghaitech-b", "test")
    streets = errors(
        contest.stills([read_rgb(each.path) for each in labelled]),
        [len(each.labels.xy) for each in labelled],
    )

    # The first call of each warms it up.
    fps = {name: 1 / np.mean(times_s[1:]) for name, times_s in contest.times_s.items()}
    for name, speed in fps.items():
        scored = f", MAE {mall[name]:.2f} and {streets[name]:.2f}" if name in mall else ""
        print(f"{name}: {speed:.2f} FPS, pipeline {fps['pipeline'] / speed:.2f}×{scored}")


if __name__ == "__main__":
    main()
