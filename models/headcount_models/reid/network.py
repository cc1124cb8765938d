"""MMF's two-branch network (section 1.2.1)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.inputs import normalised
from headcount_models.reid.config import ReidConfig
from headcount_models.resnet import ResNet18, ResNet50

# Half of the last block's filters go, so that the checkpoint and the graph together fit 8 MB.
_LAST_FILTERS = 128
_PAPER_DROPOUT = 0.5


class MMF(nn.Module):
    """Gives each (height, width, 3) crop a vector of length 1: its two branches' vectors joined."""

    def __init__(self, config: ReidConfig) -> None:
        super().__init__()
        self.config = config
        paper = config.preset == "paper"
        self.backbone = ResNet50() if paper else ResNet18(_LAST_FILTERS)
        self._dropout = _PAPER_DROPOUT if paper else 0.0
        self.shared, self.distinct = (
            nn.Sequential(
                nn.Conv2d(
                    self.backbone.widths[-1], config.dimensions, (config.stripes, 1), bias=False
                ),
                nn.BatchNorm2d(config.dimensions),
            )
            for _ in range(2)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.backbone(normalised(pictures))[-1]
        columns = self.config.width // self.backbone.stride
        stripe = 2 * columns // self.config.stripes, columns
        pooled = functional.max_pool2d(features, stripe)
        if self.config.preset == "compact":
            pooled = pooled + functional.avg_pool2d(features, stripe)
        if self.training:
            pooled = functional.dropout(pooled, self._dropout)
        vectors = [
            unit(branch(pooled).flatten(1).float()) for branch in (self.shared, self.distinct)
        ]
        return torch.cat(vectors, 1) / math.sqrt(2)


def unit(vectors: Tensor) -> Tensor:
    return vectors * ((vectors * vectors).sum(1, keepdim=True) + 1e-12).rsqrt()
