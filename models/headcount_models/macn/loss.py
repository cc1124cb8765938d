"""MACN's ground truth (section 3.1) and losses (section 2.5)."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from headcount_models.data.labels import Labels
from headcount_models.macn.config import DENSITY_GAIN, MACNConfig

_KERNEL_PX, _SIGMA_PX = 15, 4.0
_BETA = 0.2
_ALPHA = 1.0
# The compact preset also learns the counts of squares of these many cells a side.
_COUNTED_CELLS = (2, 4, 8, 32)
_COUNT_WEIGHT = 2.0


def true_density(xy: NDArray[np.float64], side_px: int) -> NDArray[np.float32]:
    """Equations 9 and 10. A head on the border counts by its part inside, so that tiles add up."""
    margin = _KERNEL_PX // 2
    edges = np.arange(-margin, side_px + margin + 1)
    heads = np.histogram2d(xy[:, 1], xy[:, 0], (edges, edges))[0].astype(np.float32)
    kernel = _KERNEL_PX, _KERNEL_PX
    spread = cv2.GaussianBlur(heads, kernel, _SIGMA_PX, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(spread[margin:-margin, margin:-margin], np.float32)


def true_levels(density: Tensor) -> Tensor:
    """Equation 11: 0 up to β times a map's mean, 1 up to its mean, and 2 above."""
    mean = density.mean((1, 2), keepdim=True)
    return (density > _BETA * mean).long() + (density > mean)


def macn_loss(
    density: Tensor, logits: Tensor, labels: Sequence[Labels], config: MACNConfig
) -> Tensor:
    """Equations 6 to 8, as means over the cells, on what `MACN.maps` gives."""
    stride = config.stride_px
    pixels = np.stack([true_density(each.xy, density.shape[1] * stride) for each in labels])
    truth = DENSITY_GAIN * functional.avg_pool2d(torch.from_numpy(pixels).to(density), stride)
    known = torch.ones_like(truth)
    for cells, each in zip(known, labels, strict=True):
        for left, top, right, bottom in (each.ignore / stride).round().clip(0).astype(int):
            cells[top:bottom, left:right] = 0
    error = (density - truth) * known
    levels = functional.cross_entropy(logits, true_levels(truth), reduction="none") * known
    loss = error.square().mean() + _ALPHA * levels.mean()
    if config.preset == "paper":
        return loss
    sides = (min(side, error.shape[1]) for side in _COUNTED_CELLS)
    return loss + _COUNT_WEIGHT * sum(functional.avg_pool2d(error, n).abs().mean() for n in sides)
