"""MMF's loss (section 1.2.2)."""

from itertools import permutations

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.reid.network import unit

# The first leaves a picture as it is.
CHANNEL_ORDERS = tuple(permutations(range(3)))

_SHARED_WEIGHT, _DISTINCT_WEIGHT, _TRIPLET_WEIGHT = 0.6, 0.6, 0.2
_SMOOTHING = 0.1
_MARGIN = 0.3
_COSINE_SCALE = 20.0
_FIRST_LENGTH = 0.5


class ReidLoss(nn.Module):
    """Holds the two classifiers, which only training needs. They compare by cosine."""

    def __init__(self, people: int, dimensions: int) -> None:
        super().__init__()
        self.shared, self.distinct = (
            nn.Parameter(_FIRST_LENGTH * unit(torch.randn(classes, dimensions)))
            for classes in (people, people * len(CHANNEL_ORDERS))
        )

    @torch.no_grad()
    def start_at(self, centres: Tensor) -> None:
        """Point the classes at each person's mean vector: (people, orders, 2 × dimensions)."""
        shared, distinct = centres.chunk(2, -1)
        self.shared.copy_(_FIRST_LENGTH * unit(shared.mean(1)))
        self.distinct.copy_(_FIRST_LENGTH * unit(distinct.flatten(0, 1)))

    def forward(self, vectors: Tensor, people: Tensor, orders: Tensor) -> Tensor:
        """Equation 4. To the second branch, a person in another channel order is someone else."""
        shared, distinct = vectors.chunk(2, 1)
        recoloured = people * len(CHANNEL_ORDERS) + orders
        return (
            _SHARED_WEIGHT * _identity_loss(shared, self.shared, people)
            + _DISTINCT_WEIGHT * _identity_loss(distinct, self.distinct, recoloured)
            + _TRIPLET_WEIGHT * hard_triplet_loss(vectors, recoloured)
        )


def _identity_loss(vectors: Tensor, classes: Tensor, labels: Tensor) -> Tensor:
    """Equations 1 and 2."""
    logits = _COSINE_SCALE * unit(vectors) @ unit(classes).T
    return functional.cross_entropy(logits, labels, label_smoothing=_SMOOTHING)


def hard_triplet_loss(vectors: Tensor, labels: Tensor) -> Tensor:
    """Equation 3, as a mean over the anchors. The vectors have length 1."""
    distances = (2 - 2 * vectors @ vectors.T).clamp_min(1e-6).sqrt()
    same = labels[:, None] == labels
    furthest_same = distances.masked_fill(~same, 0).amax(1)
    nearest_other = distances.masked_fill(same, torch.inf).amin(1)
    return (furthest_same - nearest_other + _MARGIN).relu().mean()
