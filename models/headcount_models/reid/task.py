"""What the training loop needs to fit an MMF network."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from headcount_models.embedders import save_embedder
from headcount_models.hardware import Hardware
from headcount_models.metrics.retrieval import Seen, score_retrieval
from headcount_models.optimisers import adamw
from headcount_models.patches import Picture
from headcount_models.reid.augmenting import vary
from headcount_models.reid.embedding import embed_crops
from headcount_models.reid.loss import CHANNEL_ORDERS, ReidLoss
from headcount_models.reid.network import MMF
from headcount_models.reid.people import People, read_crop
from headcount_models.resnet import ResNet18
from headcount_models.training import Plan

# Section 2.1 has 8 people in a batch, with 4 crops each, for 23 epochs.
BATCHES = {"compact": 64, "paper": 32}
EPOCHS = {"compact": 32, "paper": 23}
_CROPS_OF_A_PERSON = 4
# The paper shows each picture in all six orders. A short run learns more from true colours.
_ORDER_SHARES = {"compact": [0.6, *[0.08] * 5], "paper": [1 / 6] * 6}
_PAPER_BACKBONE_RATE, _PAPER_RATE = 0.01, 0.1
# The int8 graph's weights take this many steps to either side of 0.
_WEIGHT_STEPS = 64


def _as_served(model: MMF) -> dict[str, Tensor]:
    """Round the filters as int8 will, with gradients passing through, so that it costs little."""
    rounded = {}
    for name, filters in model.named_parameters():
        if filters.ndim == 4:
            plain = filters.detach()
            step = plain.abs().amax((1, 2, 3), keepdim=True).clamp_min(1e-12) / _WEIGHT_STEPS
            rounded[name] = filters + ((plain / step).round() * step - plain)
    return rounded


class ReidTask:
    def __init__(self, model: MMF, training: People, validation: People, plan: Plan) -> None:
        self._model, self._plan, self._hardware = model, plan, Hardware()
        self._training, self._validation = training, validation
        order = np.argsort(training.person, kind="stable")
        self._crops_of = np.split(order, np.flatnonzero(np.diff(training.person[order])) + 1)
        self._loss = ReidLoss(len(self._crops_of), model.config.dimensions)
        if isinstance(model.backbone, ResNet18) and plan.origin != "scratch":
            model.backbone.freeze(first_stage=plan.tuning)
        self.network = nn.ModuleDict({"model": model, "loss": self._loss})
        self._hardware.place(self.network)
        self.identity = json.dumps(["reid", model.config.preset, plan.origin, plan.data])
        if plan.tuning:
            self._start_at_centres()

    def optimiser(self) -> torch.optim.Optimizer:
        if self._model.config.preset == "compact":
            return adamw(self.network, self._plan.rate)
        added = [p for name, p in self.network.named_parameters() if ".backbone." not in name]
        groups = [
            {"params": self._model.backbone.parameters(), "lr": _PAPER_BACKBONE_RATE},
            {"params": added, "lr": _PAPER_RATE},
        ]
        optimiser = torch.optim.SGD(groups, momentum=0.9, weight_decay=5e-4)
        for group in optimiser.param_groups:
            group["lr"] *= self._plan.rate
        return optimiser

    def loss(self, rng: np.random.Generator) -> Tensor:
        config, counts = self._model.config, np.sqrt([len(each) for each in self._crops_of])
        wanted = min(max(2, self._plan.batch // _CROPS_OF_A_PERSON), len(counts))
        people = rng.choice(len(counts), wanted, replace=False, p=counts / counts.sum())
        orders = rng.choice(len(CHANNEL_ORDERS), wanted, p=_ORDER_SHARES[config.preset])
        crops = [
            vary(read_crop(self._training.crops[index], config.size), rng)[
                ..., CHANNEL_ORDERS[order]
            ]
            for person, order in zip(people, orders, strict=True)
            for index in np.resize(rng.permutation(self._crops_of[person]), _CROPS_OF_A_PERSON)
        ]
        tensor = self._hardware.tensor
        with self._hardware.autocast():
            filters = _as_served(self._model) if config.preset == "compact" else {}
            pictures = tensor(np.ascontiguousarray(np.stack(crops)))
            vectors = torch.func.functional_call(self._model, filters, pictures)
        labels = (tensor(each.repeat(_CROPS_OF_A_PERSON)) for each in (people, orders))
        loss: Tensor = self._loss(vectors, *labels)
        return loss

    def validate(self) -> dict[str, float]:
        people = self._validation
        # With a single camera, each crop is sought among all the others.
        camera = people.camera if np.ptp(people.camera) else np.arange(len(people))
        seen = Seen(self._embed(people.crops), people.person, camera)
        figures = score_retrieval(seen, seen)
        return {"rank1": figures["rank1"], "quality": figures["map"]}

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        save_embedder(self._model, self._plan.name, self._plan.record(step, figures), folder)

    def _embed(self, crops: Sequence[Path | Picture]) -> NDArray[np.float32]:
        embed = partial(self._hardware.embed, self._model.eval())
        return embed_crops(embed, crops, self._model.config.size)

    def _start_at_centres(self) -> None:
        """Random classifiers would first undo what a trained network knows."""
        size, centres = self._model.config.size, []
        for indices in self._crops_of:
            crops = [read_crop(self._training.crops[index], size) for index in indices[[0, -1]]]
            vectors = self._embed([crop[..., order] for order in CHANNEL_ORDERS for crop in crops])
            centres.append(vectors.reshape(len(CHANNEL_ORDERS), len(crops), -1).mean(1))
        self._loss.start_at(self._hardware.tensor(np.stack(centres)))
