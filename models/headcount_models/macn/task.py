"""What the training loop needs to fit a MACN network."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from headcount_models.data.crops import Crop, random_crop, random_pictures
from headcount_models.data.labels import LabelledPicture, LabelledSet, read_rgb, require_validation
from headcount_models.embedders import save_embedder
from headcount_models.hardware import Hardware
from headcount_models.macn.augmenting import even_crop, paper_crop
from headcount_models.macn.config import TILE_PX
from headcount_models.macn.density import density_map
from headcount_models.macn.loss import macn_loss
from headcount_models.macn.network import MACN
from headcount_models.optimisers import adamw
from headcount_models.resnet import ResNet18
from headcount_models.training import Plan

BATCH = 8
# The paper gives no length. Its rate has fallen to a seventh after 400 epochs of 2,700 crops.
CROPS = {"compact": 64_000, "paper": 1_080_000}
_PAPER_RATE = 1e-5
# A backbone that was trained on heads needs little change.
_TUNED_BACKBONE_RATE = 3e-4
# Crops at many scales and as from other cameras teach it to count small heads short.
_PLAIN_SHARE_WHEN_REFINING = 0.75


class MACNTask:
    def __init__(
        self,
        model: MACN,
        sets: Sequence[LabelledSet],
        shares: Sequence[float],
        plan: Plan,
        *,
        refining: bool = False,
    ) -> None:
        """`refining` is for a model that counts already."""
        require_validation(sets)
        self._refining = refining
        self._model, self._plan, self._hardware = model, plan, Hardware()
        self._sets, self._shares = sets, np.divide(shares, sum(shares))
        if isinstance(model.backbone, ResNet18) and plan.origin != "scratch":
            model.backbone.freeze(first_stage=plan.tuning)
        self.network = nn.ModuleDict({"model": model})
        self._hardware.place(self.network)
        self.loader_workers = self._hardware.loader_workers
        self.identity = json.dumps(["macn", model.config.preset, plan.origin, plan.data])

    def optimiser(self) -> torch.optim.Optimizer:
        if self._model.config.preset == "paper":
            return torch.optim.Adam(self.network.parameters(), _PAPER_RATE * self._plan.rate)
        if self._plan.tuning:
            return adamw(self.network, self._plan.rate, _TUNED_BACKBONE_RATE)
        return adamw(self.network, self._plan.rate)

    def loss(self, rng: np.random.Generator) -> Tensor:
        return self.loss_on(self.crops(rng), rng)

    def crops(self, rng: np.random.Generator) -> list[Crop]:
        pictures = random_pictures(self._sets, self._shares, self._plan.batch, rng)
        return [self._crop(each, rng) for each in pictures]

    def loss_on(self, crops: Sequence[Crop], rng: np.random.Generator) -> Tensor:
        model = self._model
        # With a batch's statistics, a crop's count depends on how full the other crops are.
        model.train(not self._refining)
        model.backbone.train(not self._plan.tuning)
        with self._hardware.autocast():
            density, logits = model.maps(self._hardware.tensor(np.stack([c.centre for c in crops])))
        return macn_loss(density, logits, [crop.labels for crop in crops], model.config)

    def validate(self) -> dict[str, float]:
        """The quality is 1 less the count's relative error, as a mean over the sets."""
        figures, relative = {}, []
        for each in (each for each in self._sets if each.validation):
            true = np.array([len(picture.labels.xy) for picture in each.validation])
            errors = abs(np.array([self._count(picture) for picture in each.validation]) - true)
            figures[f"{each.name} MAE"] = float(errors.mean())
            relative.append(errors.sum() / max(true.sum(), 1))
        return {"quality": 1 - float(np.mean(relative)), **figures}

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        training = self._plan.record(step, figures) | {"shares": self._shares.round(3).tolist()}
        save_embedder(self._model, self._plan.name, training, folder)

    def _crop(self, picture: LabelledPicture, rng: np.random.Generator) -> Crop:
        if self._model.config.preset == "paper":
            return paper_crop(picture, rng)
        if self._refining and rng.random() < _PLAIN_SHARE_WHEN_REFINING:
            return even_crop(picture, rng)
        return random_crop(picture, TILE_PX, rng, still=True)

    def _count(self, picture: LabelledPicture) -> float:
        embed = partial(self._hardware.embed, self._model)
        return float(density_map(embed, read_rgb(picture.path)).sum())
