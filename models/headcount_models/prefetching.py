"""Cuts the crops of later training steps in other processes, so that a GPU does not wait."""

import itertools
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import cv2
import numpy as np
from torch.utils.data import DataLoader, Dataset

from headcount_models.errors import HeadcountError

BatchT = TypeVar("BatchT")
Draw = Callable[[np.random.Generator], BatchT]


def step_rng(seed: int, step: int) -> np.random.Generator:
    """Seeding by step makes a resumed run see the batches that an unbroken one would."""
    return np.random.default_rng([seed, step])


class _Batches(Dataset[object], Generic[BatchT]):
    def __init__(self, draw: Draw[BatchT], seed: int) -> None:
        self._draw, self._seed = draw, seed

    def __getitem__(self, step: int) -> object:
        rng = step_rng(self._seed, step)
        try:
            return self._draw(rng), rng
        except HeadcountError as error:
            # The loader would put a traceback into its message.
            return error


def prefetched(
    draw: Draw[BatchT], seed: int, first_step: int, workers: int
) -> Iterator[tuple[BatchT, np.random.Generator]]:
    """Give each step's batch, and its generator as `draw` left it, whatever the `workers`."""
    for drawn in DataLoader(
        _Batches(draw, seed),
        batch_size=None,
        sampler=itertools.count(first_step),
        num_workers=workers,
        collate_fn=lambda drawn: drawn,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        # Any other way would have to pickle the network, which `draw` is tied to.
        multiprocessing_context="fork",
    ):
        if isinstance(drawn, HeadcountError):
            raise drawn
        yield drawn
