"""How each preset is trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from headcount_models.data.labels import Labels
from headcount_models.gnanet.config import GNANetPreset
from headcount_models.gnanet.loss import localisation_loss, weighted_cross_entropy
from headcount_models.optimisers import Muon


@dataclass(frozen=True)
class Recipe:
    """A preset's training settings.

    Attributes:
        optimiser: Makes it, with the peak learning rates times a factor.
        crops: How many crops a run sees, given the number of training pictures.
        decays: Whether the rate warms up and then falls, with gradients clipped.
        trains_neighbours: Whether gradients reach the encoder through a clip's outer frames.
    """

    optimiser: Callable[[nn.Module, float], torch.optim.Optimizer]
    loss: Callable[[Tensor, Sequence[Labels]], Tensor]
    batch: int
    crops: Callable[[int], int]
    decays: bool
    trains_neighbours: bool


RECIPES: dict[GNANetPreset, Recipe] = {
    "compact": Recipe(
        optimiser=Muon,
        loss=localisation_loss,
        batch=8,
        crops=lambda _: 96_000,
        decays=True,
        trains_neighbours=False,
    ),
    # Section IV-C: plain SGD at a fixed rate, for 30 epochs in batches of 16.
    "paper": Recipe(
        optimiser=lambda network, factor: torch.optim.SGD(network.parameters(), factor * 2e-6),
        loss=weighted_cross_entropy,
        batch=16,
        crops=lambda pictures: 30 * pictures,
        decays=False,
        trains_neighbours=True,
    ),
}
RECIPES["light"] = RECIPES["compact"]
