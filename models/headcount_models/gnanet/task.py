"""What the training loop needs to fit a GNANet."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from headcount_models.data.composites import TILES, mosaic, with_reflection, with_screen
from headcount_models.data.crops import Crop, random_crop, random_pictures
from headcount_models.data.labels import LabelledPicture, LabelledSet, require_validation
from headcount_models.folder import Manifest
from headcount_models.gnanet import compact, sampling
from headcount_models.gnanet.checkpoint import save_network
from headcount_models.gnanet.config import GNANetConfig
from headcount_models.gnanet.distilling import distillation_loss
from headcount_models.gnanet.network import Features, GNANet, grid_of
from headcount_models.gnanet.recipes import RECIPES
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.running import Runner
from headcount_models.gnanet.validation import validate
from headcount_models.hardware import Hardware
from headcount_models.training import Plan

_CROP_PX = 256
# Of the crops from pictures with fewer heads, these shares are mosaics, or get an addition.
_SPARSE_HEADS, _MOSAIC_SHARE, _REFLECTION_SHARE, _SCREEN_SHARE = 13, 0.5, 0.12, 0.1
_RETRAINING_RATE = 0.5
_SAMPLE_FRAMES = 96


def new_network(config: GNANetConfig, seed: int) -> GNANet:
    torch.manual_seed(seed)
    return GNANet(config)


def sample_frames(sets: Sequence[LabelledSet], shares: Sequence[float]) -> NDArray[np.uint8]:
    """Give centre frames as training would see them."""
    rng = np.random.default_rng(0)
    pictures = random_pictures(sets, np.divide(shares, sum(shares)), _SAMPLE_FRAMES, rng)
    return np.stack([random_crop(each, _CROP_PX, rng).centre for each in pictures])


class GNANetTask:
    def __init__(
        self,
        network: GNANet,
        sets: Sequence[LabelledSet],
        shares: Sequence[float],
        plan: Plan,
        teacher: Runner[Any] | None = None,
        *,
        harsh: bool = True,
    ) -> None:
        """`shares` holds each set's share of the crops. Some crops may get `harsh` effects."""
        require_validation(sets)
        self._plan, self._recipe = plan, RECIPES[network.config.preset]
        self._sets, self._shares = sets, np.divide(shares, sum(shares))
        self._hardware, self._teacher, self._harsh = Hardware(), teacher, harsh
        if isinstance(network.encoder, compact.Encoder) and plan.origin != "scratch":
            is_gentle = plan.tuning and plan.rate < _RETRAINING_RATE and not teacher
            network.encoder.backbone.freeze(first_stage=is_gentle)
        self._hardware.place(network)
        self.network, self.loader_workers = network, self._hardware.loader_workers
        # Fields at their defaults are left out, so that a later release may add some.
        config = network.config
        shape = {
            field.name: getattr(config, field.name)
            for field in fields(config)
            if getattr(config, field.name) != field.default
        }
        self.identity = json.dumps([shape, plan.origin, plan.data])

    def optimiser(self) -> torch.optim.Optimizer:
        return self._recipe.optimiser(self.network, self._plan.rate)

    def loss(self, rng: np.random.Generator) -> Tensor:
        return self.loss_on(self.crops(rng), rng)

    def crops(self, rng: np.random.Generator) -> list[Crop]:
        chosen = rng.choice(len(self._sets), self._plan.batch, p=self._shares)
        return [self._crop(self._sets[index].training, rng) for index in chosen]

    def _crop(self, pictures: Sequence[LabelledPicture], rng: np.random.Generator) -> Crop:
        first, *others = (pictures[each] for each in rng.integers(len(pictures), size=TILES))
        # The user's own camera is learnt as it is.
        chance = 1 if first.own or len(first.labels.xy) >= _SPARSE_HEADS else rng.random()
        if chance < _MOSAIC_SHARE:
            return mosaic([first, *others], _CROP_PX, rng, harsh=self._harsh)
        if chance > _MOSAIC_SHARE + _REFLECTION_SHARE + _SCREEN_SHARE:
            return random_crop(first, _CROP_PX, rng, harsh=self._harsh)
        drawn = random_pictures(self._sets, self._shares, 8, rng)
        people = next((each for each in drawn if len(each.labels.xy)), first)
        scene, shown = (random_crop(each, _CROP_PX, rng, still=True) for each in (first, people))
        add = with_reflection if chance < _MOSAIC_SHARE + _REFLECTION_SHARE else with_screen
        return add(scene, shown.centre, rng)

    def loss_on(self, crops: Sequence[Crop], rng: np.random.Generator) -> Tensor:
        with self._hardware.autocast():
            clip = self._encode_clips(crops)
            maps = self.network(clip, sampling.draw(self.network.config, grid_of(clip[1]), 1, rng))
        return self.loss_of(crops, clip[1], maps)

    def loss_of(self, crops: Sequence[Crop], features: Features, maps: Tensor) -> Tensor:
        loss = self._recipe.loss(maps, [crop.labels for crop in crops])
        if self._teacher:
            centres = [crop.centre for crop in crops]
            loss = loss + distillation_loss(self._teacher, centres, features, maps)
        return loss

    def validate(self) -> dict[str, float]:
        with self._hardware.autocast():
            return validate(TorchRunner(self.network), self._sets)

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        plan, shares = self._plan, self._shares.round(3).tolist()
        training = plan.record(step, figures) | {"shares": shares}
        config, threshold, easing = self.network.config, figures["threshold"], figures["easing"]
        manifest = Manifest(plan.name, config, threshold, training, easing)
        save_network(self.network, manifest, folder)

    def _encode(self, pictures: Sequence[NDArray[np.uint8]]) -> Features:
        features: Features = self.network.encoder(self._hardware.tensor(np.stack(pictures)))
        return features

    def _encode_clips(self, crops: Sequence[Crop]) -> list[Features]:
        """Without gradients, a neighbour costs a third of what a centre frame does."""
        moving = [index for index, crop in enumerate(crops) if crop.neighbours]
        # Tuning keeps batch norm's statistics, so that it learns on just what will be served.
        self.network.train(not self._plan.tuning)
        centre = self._encode([crop.centre for crop in crops])
        if not moving or self.network.config.single_image:
            return [centre] * 3
        self.network.encoder.eval()
        with torch.set_grad_enabled(self._recipe.trains_neighbours):
            contexts = self._encode([frame for crop in crops for frame in crop.neighbours or ()])[0]
        before, after = centre[0].clone(), centre[0].clone()
        before[moving], after[moving] = contexts[0::2], contexts[1::2]
        return [(before,), centre, (after,)]
