"""Fine-tunes the shipped model on 50 frames of a bus station that it never saw.

python -m bench.fine_tuning BEIJING_BRT
"""

import argparse
import json
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.io import loadmat

from bench.command import run

FRAMES = 50


def as_a_users_labels(pictures, folder):
    """Copy Beijing-BRT's pictures to `folder`, with their heads in a CSV file."""
    folder.mkdir()
    rows = ["frame,x,y"]
    for picture in pictures:
        shutil.copy(picture, folder)
        points = loadmat(picture.parents[1] / "ground_truth" / f"{picture.stem}.mat")["loc"]
        rows += [f"{picture.name},{x},{y}" for x, y in points] or [f"{picture.name},,"]
    (folder / "heads.csv").write_text("\n".join(rows))
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the Beijing-BRT set, with train and test")
    root = parser.parse_args().root
    training, test = (sorted(root.glob(f"{part}/frame/*.jpg")) for part in ("train", "test"))
    training = [training[index] for index in np.linspace(0, len(training) - 1, FRAMES, dtype=int)]

    with TemporaryDirectory() as scratch:
        labelled = as_a_users_labels(training, Path(scratch, "labelled"))
        others, tuned = as_a_users_labels(test, Path(scratch, "others")), Path(scratch, "tuned")
        started_s = time.perf_counter()
        run("train", "--from", "default", "--data", labelled, "--out", tuned)
        print(f"fine-tuning and export: {time.perf_counter() - started_s:.0f} s")
        for name, model in (("before", "default"), ("after", tuned)):
            figures = json.loads(run("eval", others, "--model", model))
            print(name, {key: figures[key] for key in ("pictures", "mae", "rmse", "f1")})


if __name__ == "__main__":
    main()
