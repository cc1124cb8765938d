"""MACN's three kinds of attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from headcount_models.macn.config import LEVELS

_REDUCTION = 4


def _bottleneck(inputs: int, outputs: int) -> nn.Sequential:
    inner = inputs // _REDUCTION
    return nn.Sequential(nn.Conv2d(inputs, inner, 1), nn.ReLU(), nn.Conv2d(inner, outputs, 1))


class SqueezeExcite(nn.Module):
    """Gives each channel a weight from 0 to 1 (equations 2 and 3)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.excite = _bottleneck(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.excite(features.mean((2, 3), keepdim=True)))


class PyramidSplit(nn.Module):
    """Each share of the channels gets a kernel of another size, and the sizes compete (2.2)."""

    def __init__(self, channels: int, groups: Sequence[int]) -> None:
        super().__init__()
        self._share = share = channels // len(groups)
        self.kernels = nn.ModuleList(
            nn.Conv2d(share, share, 3 + 2 * index, padding=1 + index, groups=count)
            for index, count in enumerate(groups)
        )
        self.weigh = SqueezeExcite(share)

    def forward(self, features: Tensor) -> Tensor:
        shares = zip(self.kernels, torch.split(features, self._share, 1), strict=True)
        scales = [kernel(share) for kernel, share in shares]
        weights = torch.cat([self.weigh(scale) for scale in scales], 2).softmax(2)
        return torch.cat([each * weights[:, :, n : n + 1] for n, each in enumerate(scales)], 1)


class ContextAttention(nn.Module):
    """Gives each cell's logits of the density levels, from global and local context (2.3)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.whole, self.local = _bottleneck(channels, channels), _bottleneck(channels, channels)
        self.levels = _bottleneck(channels, LEVELS)

    def forward(self, features: Tensor) -> Tensor:
        mean, most = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        logits: Tensor = self.levels(self.local(features) + (self.whole(mean) + self.whole(most)))
        return logits
