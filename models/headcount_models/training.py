"""The training loop. What is particular to a model is in its `Task`."""

import io
import itertools
import json
import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn

from headcount_models.errors import HeadcountError
from headcount_models.folder import MANIFEST, replacing
from headcount_models.gnanet.config import FRESH_STARTS
from headcount_models.optimisers import Muon
from headcount_models.prefetching import prefetched, step_rng

STATE = "training-state.pt"
_STATE_FORMAT = 2
_SAVE_EVERY_S = 60.0
_WARM_UP_SHARE = 0.015
_MIN_WARM_UP_STEPS = 20
_MAX_GRADIENT_NORM = 10.0


class Task(Protocol):
    """A model with its data, loss and validation."""

    @property
    def network(self) -> nn.Module: ...

    @property
    def identity(self) -> str:
        """What must be the same for a run to resume."""

    def optimiser(self) -> torch.optim.Optimizer:
        """Make the optimiser, at its peak learning rates."""

    def loss(self, rng: np.random.Generator) -> Tensor:
        """Draw a batch and give its loss."""

    def validate(self) -> dict[str, float]:
        """Give figures on held-out data, among them a `quality` for which higher is better."""

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        """Write the network as a model folder."""


@runtime_checkable
class CropTask(Protocol):
    """A `Task` whose `loss` has two halves, the first of which `loader_workers` may do ahead."""

    loader_workers: int

    def crops(self, rng: np.random.Generator) -> Any: ...

    def loss_on(self, crops: Any, rng: np.random.Generator) -> Tensor: ...


@dataclass(frozen=True)
class Plan:
    """What a run trains on, and how.

    Attributes:
        name: The model's.
        origin: Where the first weights came from: `imagenet`, `scratch` or a model's name.
        data: The names of the sets.
        rate: A factor on the recipe's learning rates.
    """

    name: str
    origin: str
    data: Sequence[str]
    batch: int
    rate: float = 1.0

    @property
    def tuning(self) -> bool:
        """Whether the run starts from a trained model."""
        return self.origin not in FRESH_STARTS

    def record(self, step: int, figures: dict[str, float]) -> dict[str, object]:
        """Give what a manifest tells of the run."""
        return {
            "from": self.origin,
            "data": list(self.data),
            "step": step,
            "batch": self.batch,
            "validation": {name: round(value, 4) for name, value in figures.items()},
        }


@dataclass(frozen=True)
class Schedule:
    """With `validate_start`, the first weights compete too, so a run cannot leave worse ones.

    `replan` is told after each step how many are done, and gives the number of `steps` anew.
    """

    steps: int
    validate_every: int
    seed: int = 0
    decays: bool = True
    validate_start: bool = False
    replan: Callable[[int], int] | None = None


@dataclass(frozen=True)
class Progress:
    """A finished step of `steps`. `figures` is set after those that were validated."""

    step: int
    loss: float | None
    figures: dict[str, float] | None
    steps: int


def fit(task: Task, schedule: Schedule, folder: Path) -> Iterator[Progress]:
    """Train, keeping the best validated weights in `folder`. A stopped run there is resumed."""
    optimiser = task.optimiser()
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    run, steps = _Run(task, optimiser, folder), schedule.steps
    if schedule.validate_start and run.best == -math.inf:
        yield Progress(run.step, None, run.validate(), steps)

    losses = _losses(task, schedule.seed, run.step + 1)
    while run.step < steps:
        run.step += 1
        share = _rate_share(run.step, steps) if schedule.decays else 1.0
        for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak * share
        task.network.train()
        loss = next(losses)
        if not loss.isfinite():
            raise HeadcountError(
                f"training diverged at step {run.step}; {folder} keeps the best weights"
            )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        if schedule.decays:
            nn.utils.clip_grad_norm_(task.network.parameters(), _MAX_GRADIENT_NORM)
        optimiser.step()

        figures, steps = None, schedule.replan(run.step) if schedule.replan else steps
        if run.step % schedule.validate_every == 0 or run.step == steps:
            figures = run.validate()
        elif time.monotonic() - run.saved_s > _SAVE_EVERY_S:
            run.save()
        yield Progress(run.step, loss.item(), figures, steps)


def _losses(task: Task, seed: int, first_step: int) -> Iterator[Tensor]:
    if isinstance(task, CropTask) and task.loader_workers:
        batches = prefetched(task.crops, seed, first_step, task.loader_workers)
        return itertools.starmap(task.loss_on, batches)
    return (task.loss(step_rng(seed, step)) for step in itertools.count(first_step))


def _rate_share(step: int, steps: int) -> float:
    """Rise over the warm-up, then fall in a line to nothing."""
    warm_up = max(_WARM_UP_SHARE * steps, min(_MIN_WARM_UP_STEPS, steps / 4))
    return min(1.0, step / warm_up) * (1 - (step - 1) / steps)


class _Run:
    """How far training has come, kept in its folder."""

    def __init__(self, task: Task, optimiser: torch.optim.Optimizer, folder: Path) -> None:
        self._task, self._optimiser, self._folder = task, optimiser, folder
        self.step, self.best, self.saved_s = 0, -math.inf, time.monotonic()
        if (folder / STATE).exists():
            self._resume(folder / STATE)
        elif (folder / MANIFEST).exists():
            raise HeadcountError(f"{folder}: holds a model already; choose another folder")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            self.save()

    def validate(self) -> dict[str, float]:
        self._task.network.eval()
        figures = self._task.validate()
        with (self._folder / "validation.jsonl").open("a") as log:
            print(json.dumps({"step": self.step, **figures}), file=log)
        if figures["quality"] > self.best:
            self.best = figures["quality"]
            self._task.save(self._folder, self.step, figures)
        self.save()
        return figures

    def save(self) -> None:
        state = {
            "format": _STATE_FORMAT,
            "identity": self._task.identity,
            "network": self._task.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "step": self.step,
            "best": self.best,
        }
        # torch's own writer would not say that the disk is full.
        torch.save(state, saved := io.BytesIO())
        with replacing(self._folder / STATE) as path:
            path.write_bytes(saved.getbuffer())
        self.saved_s = time.monotonic()

    def _resume(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise HeadcountError(f"{path}: is damaged, so the run cannot resume") from error
        if state["format"] > _STATE_FORMAT:
            raise HeadcountError(f"{path}: was written by a later release; upgrade headcount")
        if state["identity"] != self._task.identity:
            raise HeadcountError(
                f"{path.parent}: holds a run with another model or other data; "
                "repeat its command to resume it, or choose another folder"
            )
        self._task.network.load_state_dict(state["network"])
        # Format 1 has AdamW's running means, which are of no use to Muon.
        if state["format"] > 1 or not isinstance(self._optimiser, Muon):
            self._optimiser.load_state_dict(state["optimiser"])
        self.step, self.best = state["step"], state["best"]
