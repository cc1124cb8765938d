"""The training losses of the two presets."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from headcount_models.data.labels import Labels
from headcount_models.gnanet.config import MAPS
from headcount_models.gnanet.peaks import score_logits
from headcount_models.gnanet.targets import Targets, make_targets, plus_signs

_OFFSET_WEIGHT = 0.15
_SIZE_WEIGHT = 0.3
_SCORE_WEIGHT = 0.25
_FOOT_WEIGHT = 0.05
# What the offset weights of one whole head add up to.
_WEIGHT_PER_HEAD = 7.0
_POSITIVE_WEIGHT = 50.0


def weighted_cross_entropy(maps: Tensor, labels: Sequence[Labels]) -> Tensor:
    """The paper's loss (IV-C), summed over a crop's pixels and averaged over the crops."""
    shape = maps.shape[2], maps.shape[3]
    wanted, weights = _batch([plus_signs(each, shape) for each in labels], maps.device)
    total = functional.binary_cross_entropy_with_logits(
        maps, wanted, weights, reduction="sum", pos_weight=maps.new_tensor(_POSITIVE_WEIGHT)
    )
    return total / len(labels)


def localisation_loss(maps: Tensor, labels: Sequence[Labels]) -> Tensor:
    """Focal loss on heat, L1 on places and size, cross-entropy on scores, Poisson on merged."""
    predicted = maps.detach().cpu().contiguous().numpy()
    targets = [make_targets(*crop) for crop in zip(labels, predicted, strict=True)]
    wanted, weights = _batch(targets, maps.device)

    heat = functional.binary_cross_entropy_with_logits(maps[:, 0], wanted[:, 0], reduction="none")
    heat = heat * (maps[:, 0].sigmoid() - wanted[:, 0]).square() * weights[:, 0]
    errors = ((maps[:, 1:4] - wanted[:, 1:4]).abs() * weights[:, 1:4]).sum((2, 3))
    feet = ((maps[:, MAPS:] - wanted[:, MAPS:]).abs() * weights[:, MAPS:]).sum((1, 2, 3))
    # Lowering the heat of a false peak's one cell would only move the peak to the next.
    scores = functional.binary_cross_entropy_with_logits(
        score_logits(maps[:, 0].detach(), maps[:, 4]), wanted[:, 4], weights[:, 4], reduction="none"
    )
    merged = functional.poisson_nll_loss(maps[:, 5] * weights[:, 5], wanted[:, 5], reduction="none")
    per_crop = (
        (heat + _SCORE_WEIGHT * (scores + merged * weights[:, 5])).sum((1, 2))
        + _OFFSET_WEIGHT * errors[:, :2].sum(1)
        + _SIZE_WEIGHT * errors[:, 2]
        + _FOOT_WEIGHT * feet
    )

    # Halfway between counting every head alike, where crowds would drown the sparse scenes, and
    # counting every crop alike.
    heads = weights[:, 1].sum((1, 2)) / _WEIGHT_PER_HEAD
    return (per_crop / (heads + 4).sqrt()).mean()


def _batch(targets: Sequence[Targets], device: torch.device) -> list[Tensor]:
    return [torch.from_numpy(np.stack(part)).to(device) for part in zip(*targets, strict=True)]
