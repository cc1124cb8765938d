"""What the training loop needs to fit an ACSiam network."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.acsiam.config import TEMPLATE_CELLS
from headcount_models.acsiam.network import ACSiam
from headcount_models.acsiam.pairs import random_pair
from headcount_models.acsiam.targets import TRAINING_CELLS, Target
from headcount_models.embedders import save_embedder
from headcount_models.hardware import Hardware
from headcount_models.optimisers import adamw
from headcount_models.training import Plan

BATCHES = {"compact": 16, "paper": 8}
# The paper's 50 epochs, each of SiamFC's 50,000 pairs.
PAIRS = {"compact": 64_000, "paper": 2_500_000}
_PAPER_RATE = 1e-3
_COSINE_GAIN, _COSINE_MIDDLE = 15.0, 0.5
_PAPER_GAIN = 1e-3
_HIT_CELLS = 1.5
_HELD_OUT_SHARE = 10
_VALIDATION_BATCHES = 20


def responses(templates: Tensor, searches: Tensor, *, normalise: bool) -> Tensor:
    """`following.respond`, for a batch of pairs and with gradients."""
    products = torch.einsum("bcij,bcyx->bijyx", templates, searches)
    cells = searches.shape[-1] - TEMPLATE_CELLS + 1
    windows = products.unfold(3, cells, 1).unfold(4, cells, 1)
    response = torch.einsum("bijijyx->byx", windows)
    if not normalise:
        return response
    energy = functional.avg_pool2d(searches.square().sum(1), TEMPLATE_CELLS, 1, divisor_override=1)
    return response * (energy * templates.square().sum((1, 2, 3))[:, None, None] + 1e-12).rsqrt()


class ACSiamTask:
    def __init__(
        self, model: ACSiam, sets: Sequence[Sequence[Target]], shares: Sequence[float], plan: Plan
    ) -> None:
        self._model, self._plan, self._hardware = model, plan, Hardware()
        self._shares = np.divide(shares, sum(shares))
        cuts = [len(each) - max(1, len(each) // _HELD_OUT_SHARE) for each in sets]
        self._training = [each[: cut or 1] for each, cut in zip(sets, cuts, strict=True)]
        self._validation = [each[cut:] for each, cut in zip(sets, cuts, strict=True)]
        self._bias = nn.Parameter(torch.zeros(()))
        self.network = nn.ModuleDict({"model": model, "bias": nn.ParameterList([self._bias])})
        self._hardware.place(self.network)
        cells = np.arange(TRAINING_CELLS) - TRAINING_CELLS // 2
        self._hits = self._hardware.tensor(np.hypot(cells[:, None], cells) <= _HIT_CELLS)
        config = model.config
        self.identity = json.dumps(
            ["acsiam", config.preset, config.asymmetric, plan.origin, plan.data]
        )

    def optimiser(self) -> torch.optim.Optimizer:
        if self._model.config.preset == "compact":
            return adamw(self.network, self._plan.rate)
        rate = _PAPER_RATE * self._plan.rate
        return torch.optim.SGD(self.network.parameters(), rate, momentum=0.9)

    def loss(self, rng: np.random.Generator) -> Tensor:
        """SiamFC's logistic loss, in which hits and misses weigh the same."""
        response = self._respond(self._training, self._plan.batch, rng)
        logits = self._bias + (
            _COSINE_GAIN * (response - _COSINE_MIDDLE)
            if self._model.config.normalises
            else _PAPER_GAIN * response
        )
        missed, false = (
            functional.softplus(each).mean()
            for each in (-logits[:, self._hits], logits[:, ~self._hits])
        )
        return (missed + false) / 2

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """The quality is the share of held-out pairs whose best response is on the target."""
        rng = np.random.default_rng(0)
        found = [
            self._respond(self._validation, self._plan.batch, rng).flatten(1).argmax(1)
            for _ in range(_VALIDATION_BATCHES)
        ]
        return {"quality": self._hits.flatten()[torch.cat(found)].float().mean().item()}

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        training = self._plan.record(step, figures) | {"shares": self._shares.round(3).tolist()}
        save_embedder(self._model, self._plan.name, training, folder)

    def _respond(
        self, sets: Sequence[Sequence[Target]], count: int, rng: np.random.Generator
    ) -> Tensor:
        config = self._model.config
        chosen = rng.choice(len(sets), count, p=self._shares)
        pairs = [random_pair(sets[index], config, rng) for index in chosen]
        with self._hardware.autocast():
            templates, searches = (
                self._model(self._hardware.tensor(np.stack(patches)))
                for patches in zip(*pairs, strict=True)
            )
        return responses(templates, searches, normalise=config.normalises)
