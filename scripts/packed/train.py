"""Trains a GNANet further on a pack. A stopped run resumes.

PYTHONPATH=models python -m scripts.packed.train PACK MODEL OUT --steps N

It needs only torch, numpy, SciPy, OpenCV and safetensors.
"""

import argparse
import json
from pathlib import Path

from headcount_models.data import built_set
from headcount_models.data.labels import LabelledSet
from headcount_models.folder import name_of
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.distilling import student_of
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.task import GNANetTask, sample_frames
from headcount_models.hardware import Hardware
from headcount_models.training import Plan, Schedule, fit
from scripts.packed import SHARES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pack", "model", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rate", type=float, default=0.5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--light", action="store_true", help="distil a light model from MODEL")
    options = parser.parse_args()
    listed = json.loads((options.pack / SHARES).read_text())
    sets = [LabelledSet.split(n, built_set.read(options.pack / n, "train")) for n in listed]
    network, teacher, shares = load_network(options.model), None, [*listed.values()]
    if options.light:
        student = student_of(network, "light", sample_frames(sets, shares))
        network, teacher = student, TorchRunner(network.to(Hardware().device))
    plan = Plan(options.out.name, name_of(options.model), [*listed], options.batch, options.rate)
    task = GNANetTask(network, sets, shares, plan, teacher)
    for progress in fit(task, Schedule(options.steps, options.steps, options.seed), options.out):
        if progress.figures or progress.step % 100 == 0:
            print(progress.step, progress.figures or progress.loss, flush=True)


if __name__ == "__main__":
    main()
