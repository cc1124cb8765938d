"""What the training loop needs to fit the teacher's decoder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from headcount_models.folder import TeacherManifest
from headcount_models.gnanet.loss import localisation_loss
from headcount_models.gnanet.peaks import find_heads
from headcount_models.hardware import Hardware
from headcount_models.metrics.points import Score, outside, within_radius
from headcount_models.optimisers import adamw
from headcount_models.teacher.decoder import Decoder
from headcount_models.teacher.features import CROP_PX, read_crops
from headcount_models.training import Plan
from headcount_models.weights import save_weights

BATCH = 8
CROPS = 24_000
# How often a run sees each encoded crop. Encoding one costs as much as learning from it 15 times.
EPOCHS = 6
_EVEN_ODDS = 0.5
_MIN_RADIUS_PX = 12.0


class TeacherTask:
    def __init__(self, network: Decoder, crops: Sequence[Path], plan: Plan) -> None:
        """`crops` are the files of `features.encode_crops`."""
        self.network, self._plan, self._hardware = network, plan, Hardware()
        self._training, self._validation = (
            [path for path in crops if path.name.startswith(part)]
            for part in ("training", "validation")
        )
        self._hardware.place(network)
        self.identity = json.dumps([asdict(network.config), plan.origin, plan.data])

    def optimiser(self) -> torch.optim.Optimizer:
        return adamw(self.network, self._plan.rate)

    def loss(self, rng: np.random.Generator) -> Tensor:
        drawn = rng.integers(len(self._training), size=self._plan.batch)
        features, labels = read_crops([self._training[at] for at in drawn])
        return localisation_loss(self._maps(features), labels)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """Crowds decide the F1 of all heads, so the mean F1 of a crop weighs as much."""
        total, each = Score(), []
        for path in self._validation:
            features, (labels,) = read_crops([path])
            maps = self._maps(features)[0].cpu().contiguous().numpy()
            xy = find_heads(maps, (CROP_PX, CROP_PX), _EVEN_ODDS).xy
            inside = ((labels.xy >= 0) & (labels.xy < CROP_PX)).all(1)
            radius = np.fmax(labels.size[inside] / 2, _MIN_RADIUS_PX)
            allowed = within_radius(xy[outside(xy, labels.ignore)], labels.xy[inside], radius)
            total = total.add(allowed)
            each.append(Score().add(allowed).f1 if any(allowed.shape) else 1.0)
        return {"quality": float(np.mean(each) + total.f1) / 2, "F1": total.f1}

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        save_weights(self.network, folder)
        training = self._plan.record(step, figures)
        TeacherManifest(self._plan.name, self.network.config, training).write(folder)

    def _maps(self, features: Tensor) -> Tensor:
        with self._hardware.autocast():
            maps: Tensor = self.network(features.to(self._hardware.device, self._hardware.dtype))
        return maps
