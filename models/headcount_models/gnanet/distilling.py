"""Lets a network learn from a trained one, whose features and maps say far more than labels."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from headcount_models.data.crops import Crop
from headcount_models.errors import HeadcountError
from headcount_models.gnanet.compact import Encoder
from headcount_models.gnanet.config import GNANetPreset
from headcount_models.gnanet.inputs import normalised
from headcount_models.gnanet.network import Features, GNANet
from headcount_models.gnanet.running import Runner
from headcount_models.gnanet.targets import in_doubt
from headcount_models.pruning import prune

_FEATURE_WEIGHT = 1.0
_OTHER_MAPS_WEIGHT = 0.03
# Each map's errors count by their effect: offsets, size, score, merged heads and feet.
_MAP_WEIGHTS = (3.0, 3.0, 3.0, 1.0, 0.3, 1.0, 1.0)


def student_of(teacher: GNANet, preset: GNANetPreset, frames: NDArray[np.uint8]) -> GNANet:
    """Copy the teacher. A light student gets a backbone that is pruned to suit the `frames`."""
    if preset == teacher.config.preset != "paper":
        return deepcopy(teacher)
    student = GNANet(replace(teacher.config, preset=preset))
    own, theirs = student.encoder, teacher.encoder
    if not (preset == "light" and isinstance(own, Encoder) and isinstance(theirs, Encoder)):
        raise HeadcountError(
            f"--teacher: a {teacher.config.preset} model cannot teach a {preset} one"
        )
    weights, given = student.state_dict(), teacher.state_dict()
    student.load_state_dict(
        {key: given[key] if given[key].shape == new.shape else new for key, new in weights.items()}
    )
    prune(own.backbone, theirs.backbone, normalised(torch.from_numpy(frames)))
    return student.eval()


def distillation_loss(
    teacher: Runner[Any], pictures: Sequence[NDArray[np.uint8]], features: Features, maps: Tensor
) -> Tensor:
    """`features` and `maps` are the student's for these pictures, which the teacher sees alone."""
    encoded = [teacher.encode(picture) for picture in pictures]
    loss = _maps_loss(maps, _still_maps(teacher, encoded))
    for own, parts in zip(features, zip(*encoded, strict=True), strict=True):
        wanted = torch.cat([torch.as_tensor(part) for part in parts]).to(own.device).float()
        loss = loss + _FEATURE_WEIGHT * functional.mse_loss(own.float(), wanted) / wanted.var()
    return loss


def holding_loss(first: Runner[Any], crops: Sequence[Crop], maps: Tensor) -> Tensor:
    """Where the labels are in doubt, ask for what the `first` model gives."""
    doubts = np.stack([in_doubt(crop.labels, maps.shape[2:]) for crop in crops])
    held = np.flatnonzero(doubts.any((1, 2))).tolist()
    if not held:
        return maps.new_zeros(())
    wanted = _still_maps(first, [first.encode(crops[each].centre) for each in held])
    where = torch.from_numpy(doubts[held]).to(maps.device)
    return _maps_loss(maps[held], wanted, where) * len(held) / len(crops)


def _still_maps(runner: Runner[Any], encoded: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.stack([runner.maps([each] * 3) for each in encoded]))


def _maps_loss(maps: Tensor, wanted: Tensor, where: Tensor | float = 1.0) -> Tensor:
    wanted = wanted.to(maps.device)
    heat = wanted[:, 0].sigmoid()
    focal = functional.binary_cross_entropy_with_logits(maps[:, 0], heat, reduction="none")
    focal = focal * (maps[:, 0].sigmoid() - heat).square()
    # The other maps mean something only where there may be a head.
    weights = maps.new_tensor(_MAP_WEIGHTS[: maps.shape[1] - 1])[:, None, None]
    others = ((maps[:, 1:] - wanted[:, 1:]).abs() * weights).sum(1) * heat.square()
    per_crop = ((focal + _OTHER_MAPS_WEIGHT * others) * where).sum((1, 2))
    return (per_crop / (heat.square().sum((1, 2)) / 4 + 4).sqrt()).mean()
