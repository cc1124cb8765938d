"""Adapts an MMF network to a site with no labels, by rounds of clustering and fine-tuning."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from headcount_models.errors import HeadcountError
from headcount_models.hardware import Hardware
from headcount_models.patches import Picture
from headcount_models.reid.clustering import cluster
from headcount_models.reid.config import Metric
from headcount_models.reid.embedding import embed_crops
from headcount_models.reid.network import MMF
from headcount_models.reid.people import MIN_PEOPLE, People
from headcount_models.reid.task import BATCHES, ReidTask
from headcount_models.training import Plan, Schedule, fit

# A share of the first training's rates, and the epochs of a round. The paper's are in section 2.1.
_RATES = {"compact": 0.15, "paper": 0.05}
_EPOCHS = {"compact": 2, "paper": 10}
_MIN_STEPS = 20
_VALIDATION_CROPS = 256


@dataclass(frozen=True)
class Adaptation:
    """`radius` and `min_size` are DBSCAN's. Without `steps`, a round's length goes by its crops."""

    rounds: int
    metrics: Sequence[Metric]
    min_size: int
    radius: float | None = None
    steps: int | None = None
    seed: int = 0


class Round(NamedTuple):
    people: int
    crops: int
    radius: float


def adapt(network: MMF, crops: Sequence[Path | Picture], how: Adaptation) -> Iterator[Round]:
    """Change `network` in place. Each round is yielded once its clusters are known."""
    hardware, config = Hardware(), network.config
    hardware.place(network)
    plan = Plan("round", "the last round", [], BATCHES[config.preset], _RATES[config.preset])
    for number in range(how.rounds):
        vectors = embed_crops(partial(hardware.embed, network.eval()), crops, config.size)
        labels, radius = cluster(vectors, how.metrics, how.min_size, how.radius)
        found = int(labels.max() + 1)
        if found < MIN_PEOPLE:
            raise HeadcountError(
                f"{found} clusters formed among {len(crops)} crops within a radius of "
                f"{radius:.3g}, and adapting needs {MIN_PEOPLE}. Give more people, or change "
                "--radius or --min-size. Nothing was written"
            )
        people = People(crops, labels, np.zeros_like(labels)).select(labels >= 0)
        yield Round(found, len(people), radius)

        steps = how.steps or max(
            _MIN_STEPS, math.ceil(_EPOCHS[config.preset] * len(people) / plan.batch)
        )
        # Clusters cannot judge the network that made them, so a round keeps its last weights.
        sample = people.select(np.argsort(people.person).argsort() < _VALIDATION_CROPS)
        task = ReidTask(network, people, sample, plan)
        with TemporaryDirectory(prefix="headcount-round-") as scratch:
            for _ in fit(task, Schedule(steps, steps, how.seed + number), Path(scratch)):
                pass
    network.eval()
