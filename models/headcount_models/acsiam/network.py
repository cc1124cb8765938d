"""ACSiam's feature network, in its training and its folded form (sections 2.3 and 2.4)."""

from copy import deepcopy
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.gnanet.inputs import normalised


class KernelGroup(nn.Module):
    """d×d, 1×d and d×1 kernels on the same centres, each with its own batch norm."""

    def __init__(self, inputs: int, outputs: int, side: int, stride: int, asymmetric: bool) -> None:
        super().__init__()
        shapes = [(side, side), (1, side), (side, 1)] if asymmetric else [(side, side)]
        self._margins = [((side - rows) // 2, (side - columns) // 2) for rows, columns in shapes]
        self.kernels = nn.ModuleList(
            nn.Conv2d(inputs, outputs, shape, stride, bias=False) for shape in shapes
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in shapes)

    def branches(self, features: Tensor) -> list[Tensor]:
        # Nothing is padded, so that a response does not depend on where in a patch it is.
        return [
            norm(kernel(features[:, :, rows : -rows or None, columns : -columns or None]))
            for kernel, norm, (rows, columns) in zip(
                self.kernels, self.norms, self._margins, strict=True
            )
        ]

    def forward(self, features: Tensor) -> Tensor:
        first, *others = self.branches(features)
        return sum(others, first)

    @torch.no_grad()
    def folded(self) -> nn.Conv2d:
        """Give the one d×d kernel that equals the group's sum (equation 2)."""
        whole, *thin = (
            fuse_conv_bn_eval(cast("nn.Conv2d", kernel), cast("nn.BatchNorm2d", norm))
            for kernel, norm in zip(self.kernels, self.norms, strict=True)
        )
        for each, (rows, columns) in zip(thin, self._margins[1:], strict=True):
            assert whole.bias is not None
            assert each.bias is not None
            whole.weight.add_(functional.pad(each.weight, (columns, columns, rows, rows)))
            whole.bias.add_(each.bias)
        return whole


class ACSiam(nn.Module):
    """Takes (batch, side, side, 3) patches to (batch, channels, cells, cells) features.

    The last layer's branches lie side by side, each times the root of its learnt weight. So one
    correlation of two such maps is the weighted sum of the branches' responses (section 2.5).
    """

    def __init__(self, config: ACSiamConfig) -> None:
        super().__init__()
        self.config = config
        inputs, strides = (3, *config.channels[:-1]), (2, 1, 1, 1, 1)
        *first, last = (
            KernelGroup(*layer, config.asymmetric)
            for layer in zip(inputs, config.channels, config.kernels, strides, strict=True)
        )
        self.layers, self.last = nn.ModuleList(first), last
        self.fusion = nn.Parameter(torch.zeros(len(last.kernels)))

    def forward(self, pictures: Tensor) -> Tensor:
        features = normalised(pictures)
        for index, layer in enumerate(self.layers):
            features = layer(features)
            if index < self.config.pools:
                features = functional.max_pool2d(features, 3, 2)
            features = features.relu()
        gains = self.fusion.softmax(0).sqrt()
        branches = enumerate(self.last.branches(features))
        return torch.cat([branch * gains[index] for index, branch in branches], 1).float()

    def folded(self) -> Self:
        """Give the equal network of table 2, whose first four layers have one kernel each."""
        network = deepcopy(self).eval()
        network.layers = nn.ModuleList(cast("KernelGroup", g).folded() for g in network.layers)
        return network
