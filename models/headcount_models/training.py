"""The training loop. What is particular to a model is in its `Task`."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from headcount_models.errors import HeadcountError
from headcount_models.folder import replacing

STATE = "training-state.pt"
_STATE_FORMAT = 1
_SAVE_EVERY_S = 60.0
_WARM_UP_SHARE = 0.015
_MAX_GRADIENT_NORM = 10.0


class Task(Protocol):
    """A model with its data, loss and validation."""

    @property
    def network(self) -> nn.Module: ...

    def optimiser(self) -> torch.optim.Optimizer:
        """Make the optimiser, at its peak learning rates."""

    def loss(self, rng: np.random.Generator) -> Tensor:
        """Draw a batch and give its loss."""

    def validate(self) -> dict[str, float]:
        """Give figures on held-out data, among them a `quality` for which higher is better."""

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        """Write the network as a model folder."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    validate_every: int
    seed: int = 0


@dataclass(frozen=True)
class Progress:
    """A finished step. `figures` is set after those that were validated."""

    step: int
    loss: float
    figures: dict[str, float] | None


def fit(task: Task, schedule: Schedule, folder: Path) -> Iterator[Progress]:
    """Train, keeping the best validated weights in `folder`. A stopped run there is resumed."""
    folder.mkdir(parents=True, exist_ok=True)
    optimiser = task.optimiser()
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    done, best = _resume(task.network, optimiser, folder / STATE)
    saved_at = time.monotonic()

    for step in range(done + 1, schedule.steps + 1):
        for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak * _rate_share(step, schedule.steps)
        task.network.train()
        # Seeding by step makes a resumed run see the batches that an unbroken one would.
        loss = task.loss(np.random.default_rng([schedule.seed, step]))
        if not loss.isfinite():
            raise HeadcountError(
                f"training diverged at step {step}; {folder} keeps the best weights"
            )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(task.network.parameters(), _MAX_GRADIENT_NORM)
        optimiser.step()

        figures = None
        if step % schedule.validate_every == 0 or step == schedule.steps:
            task.network.eval()
            figures = task.validate()
            with (folder / "validation.jsonl").open("a") as log:
                print(json.dumps({"step": step, **figures}), file=log)
            if figures["quality"] > best:
                best = figures["quality"]
                task.save(folder, step, figures)
        if figures or time.monotonic() - saved_at > _SAVE_EVERY_S:
            state = {"network": task.network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(folder / STATE) as path:
                torch.save(state | {"format": _STATE_FORMAT, "step": step, "best": best}, path)
            saved_at = time.monotonic()
        yield Progress(step, loss.item(), figures)


def _rate_share(step: int, steps: int) -> float:
    """Rise over the warm-up, then fall in a line to nothing."""
    return min(1.0, step / (_WARM_UP_SHARE * steps)) * (1 - (step - 1) / steps)


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> tuple[int, float]:
    if not path.exists():
        return 0, -np.inf
    state = torch.load(path, map_location="cpu", weights_only=True)
    if state["format"] != _STATE_FORMAT:
        raise HeadcountError(f"{path}: was written by a later release; upgrade headcount")
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return state["step"], state["best"]
