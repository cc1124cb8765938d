"""Scores SCUT-HEAD's held-out pictures, resized so that the median head has each of several sizes.

python -m bench.head_sizes SCUT_HEAD [--model PATH]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import headcount
from bench.accuracy import points
from headcount_models.data.labels import LabelledSet
from headcount_models.data.layouts import read_pictures
from headcount_models.metrics.points import Score, within_radius

SIZES_PX = (4, 6, 8, 12, 24, 48, 100, 150, 200)
MAX_SIDE = 1920
MIN_RADIUS_PX = 4


def score_at(size_px, pictures, model):
    """Leave out the pictures that would grow past `MAX_SIDE`."""
    labels, score = {}, Score()
    with TemporaryDirectory() as scratch:
        for picture in pictures:
            factor, pixels = size_px / np.median(picture.labels.size), cv2.imread(picture.path)
            if factor * max(pixels.shape) <= MAX_SIDE:
                method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
                path = Path(scratch, f"{picture.path.stem}.png")
                cv2.imwrite(path, cv2.resize(pixels, None, None, factor, factor, method))
                labels[path.name] = picture.labels.scaled(factor)
        for result in headcount.analyze(scratch, still=True, max_side=MAX_SIDE, model=model):
            heads = labels[result["camera"]]
            radius = np.fmax(heads.size / 2, MIN_RADIUS_PX)
            score = score.add(within_radius(points(result), heads.xy, radius))
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="has JPEGImages and Annotations")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    held_out = LabelledSet.split("SCUT-HEAD", read_pictures(options.root, "train")).validation
    for size_px in SIZES_PX:
        score = score_at(size_px, held_out, options.model)
        figures = f"precision {score.precision:.2f}, recall {score.recall:.2f}"
        print(f"{size_px} px, {score.pictures} pictures: {figures}", flush=True)


if __name__ == "__main__":
    main()
