"""MACN's network (section 2)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.inputs import normalised
from headcount_models.macn.attention import ContextAttention, PyramidSplit, SqueezeExcite
from headcount_models.macn.config import DENSITY_GAIN, LEVELS, MACNConfig
from headcount_models.resnet import ResNet18
from headcount_models.vgg import VGG16

# Half of the last block's filters go, so that the checkpoint and the graph together fit 8 MB.
_LAST_FILTERS = 128
_FIRST_SPREAD = 0.01
_FIRST_DENSITY = 0.05
_LEAK = 0.1


def _rectified(maps: Tensor) -> Tensor:
    """A ReLU whose gradient leaks, as a map that fell below 0 everywhere would never rise again."""
    if not maps.requires_grad:
        return maps.relu()
    leaky = functional.leaky_relu(maps, _LEAK)
    return leaky + (maps.relu() - leaky).detach()


class MACN(nn.Module):
    """Takes (batch, side, side, 3) tiles to the (batch, cells, cells) people in each cell."""

    def __init__(self, config: MACNConfig) -> None:
        super().__init__()
        self.config, paper = config, config.preset == "paper"
        self.backbone = VGG16(stages=5) if paper else ResNet18(_LAST_FILTERS)
        widths = self.backbone.widths[-3:] if paper else self.backbone.widths[-2:]
        fused = len(widths) * config.pyramid

        def conv(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
            layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=paper)
            norm = nn.Identity() if paper else nn.BatchNorm2d(outputs)
            return nn.Sequential(layer, norm, nn.ReLU(inplace=True))

        self.laterals = nn.ModuleList(conv(width, config.pyramid, 1) for width in widths)
        self.splits = nn.ModuleList(PyramidSplit(config.pyramid, config.groups) for _ in widths)
        self.context, self.channels = ContextAttention(fused), SqueezeExcite(fused)
        self.generate = nn.Sequential(
            conv(fused, config.channels, 1),
            conv(config.channels, config.channels, 3),
            conv(config.channels, config.channels, 3),
        )
        self.densities = nn.Conv2d(config.channels, LEVELS, 1)
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d) and paper and not name.startswith("backbone"):
                nn.init.normal_(layer.weight, std=_FIRST_SPREAD)
                # Beside weights so small, random biases would drown the picture.
                layer.bias = nn.Parameter(torch.zeros(layer.out_channels))
        nn.init.normal_(self.densities.weight, std=_FIRST_SPREAD)
        self.densities.bias = nn.Parameter(torch.full([LEVELS], _FIRST_DENSITY))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.maps(pictures)[0] * (self.config.stride_px**2 / DENSITY_GAIN)

    def maps(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Give the density times `DENSITY_GAIN` (equation 5), and the logits of its levels."""
        fused = self._fuse(self.backbone(normalised(pictures))[-len(self.laterals) :])
        logits = self.context(fused).float()
        densities = self.densities(self.generate(fused * self.channels(fused))).float()
        densities = _rectified(densities)
        return (logits.softmax(1) * densities).sum(1), logits

    def _fuse(self, stages: Sequence[Tensor]) -> Tensor:
        """Go from the top down (equation 1), and join all levels at the size of the lowest."""
        levels: list[Tensor] = []
        for index in reversed(range(len(stages))):
            features = self.laterals[index](stages[index])
            levels = [
                functional.interpolate(each, scale_factor=2.0, mode="bilinear") for each in levels
            ]
            levels.append(self.splits[index](features + levels[-1] if levels else features))
        return torch.cat(levels, 1)
