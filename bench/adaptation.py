"""Adapts re-ID to CUHK03 without its labels, and scores people who were held out of that.

python -m bench.adaptation CUHK03 OUT
"""

import argparse
import json
import time
from pathlib import Path

from bench.command import run
from headcount_models.reid.config import Metric

PEOPLE_TO_ADAPT_ON = 400
# Of each person's ten pictures, the first five are from one camera.
FROM_ONE_CAMERA = 5


def link(pictures, folder):
    """Name pictures like 0042_07.jpg as Market-1501 would."""
    folder.mkdir(parents=True)
    for path in pictures:
        person, index = map(int, path.stem.split("_"))
        camera = 1 + index // FROM_ONE_CAMERA
        (folder / f"{person:04}_c{camera}_{index}.jpg").symlink_to(path.resolve())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuhk03", type=Path, help="has train and val, with different people")
    parser.add_argument("out", type=Path, help="a new folder")
    options = parser.parse_args()
    site, training = options.out / "site", sorted(options.cuhk03.glob("train/*.jpg"))
    people = sorted({path.name[:4] for path in training})[:PEOPLE_TO_ADAPT_ON]
    link([path for path in training if path.name[:4] in people], site / "bounding_box_train")
    for part in ("query", "bounding_box_test"):
        link(options.cuhk03.glob("val/*.jpg"), site / part)

    def report(name, model):
        figures = json.loads(run("eval", site, "--model", model))
        print(
            name,
            "rank-1 {rank1:.3f}, mAP {map:.3f}, {queries} queries".format(**figures),
            flush=True,
        )

    report("before:", "default")
    fused = [f"--metric={metric}" for metric in Metric]
    for name, flags in {"fused": fused, "euclidean": []}.items():
        started_s = time.monotonic()
        run("adapt", site, "--out", options.out / name, *flags)
        report(f"{name}, {time.monotonic() - started_s:.0f} s:", options.out / name)


if __name__ == "__main__":
    main()
