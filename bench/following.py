"""Scores ACSiam on OTB sequences, beside other trained models and OpenCV's MIL tracker.

python -m bench.following OTB [MODEL ...]
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from headcount.evaluation.appearance import score_acsiam
from headcount.inference.loading import load_embedding
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.data.labels import read_rgb
from headcount_models.data.otb import read_otb
from headcount_models.metrics.following import score_following


def mil(sequence):
    tracker, (first, *rest) = cv2.TrackerMIL.create(), sequence.frames
    tracker.init(read_rgb(first), sequence.boxes[0].astype(int).tolist())
    boxes = [sequence.boxes[0], *(tracker.update(read_rgb(path))[1] for path in rest)]
    return score_following(np.array(boxes, float), sequence.boxes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("otb", type=Path, help="a folder of sequences")
    parser.add_argument("models", nargs="*", help="such as one trained with --siamfc")
    options = parser.parse_args()
    sequences = read_otb(options.otb)

    for name in ["default", *options.models, "MIL"]:
        started_s = time.perf_counter()
        if name == "MIL":
            scores = {each.name: mil(each) for each in sequences}
        else:
            scores = score_acsiam(options.otb, load_embedding(name, ACSiamConfig))["sequences"]
        fps = sum(len(each.frames) for each in sequences) / (time.perf_counter() - started_s)
        success, precision = np.mean([list(each.values()) for each in scores.values()], 0)
        print(f"{name}: success {success:.3f}, precision {precision:.3f}, {fps:.0f} FPS")
        print(" ", *(f"{key} {each['precision']:.2f}" for key, each in scores.items()), flush=True)


if __name__ == "__main__":
    main()
