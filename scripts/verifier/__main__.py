"""Trains the verifier on the peaks that the default model finds. A stopped run resumes.

python -m scripts.verifier OUT SET:SHARE ... --graph FILE [--steps N] [--from FILE] [--seed N]
"""

import argparse
from pathlib import Path

from headcount.evaluation.staging import training_sets
from headcount.inference.loading import load_model
from headcount_models.training import Schedule, fit
from scripts.shares import set_and_share
from scripts.verifier.export import float_graph, restored, write_int8
from scripts.verifier.network import Verifier
from scripts.verifier.task import VerifierTask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sets", nargs="+", type=set_and_share, metavar="SET:SHARE")
    parser.add_argument("--steps", type=int, default=3200)
    parser.add_argument("--graph", type=Path, required=True, help="where the int8 graph goes")
    parser.add_argument("--from", type=Path, dest="start", help="a graph to train further")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths, shares = zip(*options.sets, strict=True)
    with training_sets(paths, None) as sets:
        network = restored(options.start) if options.start else Verifier()
        task = VerifierTask(network, load_model().backend, sets, shares)
        schedule = Schedule(options.steps, 400, options.seed, validate_start=bool(options.start))
        for progress in fit(task, schedule, options.out):
            if progress.figures:
                print(progress.step, {k: round(v, 3) for k, v in progress.figures.items()})
    write_int8(float_graph(options.out), options.graph)


if __name__ == "__main__":
    main()
