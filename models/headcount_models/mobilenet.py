"""The MobileNetV4-Conv-Small backbone, with the parameter names of the published weights."""

from collections import OrderedDict

import torch
from torch import Tensor, nn


class _Depthwise(nn.Conv2d):
    """On a CPU, its gradients take up to fifteen times as long in bfloat16 as in float32."""

    def forward(self, features: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu") or not features.requires_grad:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


def _unit(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    groups: int = 1,
    linear: bool = False,
    norm: str = "bn",
) -> nn.Sequential:
    kind = nn.Conv2d if groups == 1 else _Depthwise
    conv = kind(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    layers: OrderedDict[str, nn.Module] = OrderedDict(conv=conv)
    layers[norm] = nn.BatchNorm2d(outputs)
    if not linear:
        layers["act"] = nn.ReLU(inplace=True)
    return nn.Sequential(layers)


class InvertedBlock(nn.Module):
    """Widens, and narrows again. `kernels` are depthwise, before and between; 0 leaves one out."""

    def __init__(
        self, inputs: int, outputs: int, widening: int, kernels: tuple[int, int], stride: int = 1
    ) -> None:
        super().__init__()
        (first, middle), inner = kernels, inputs * widening
        self.dw_start = (
            _unit(inputs, inputs, first, groups=inputs, linear=True) if first else nn.Identity()
        )
        self.pw_exp = _unit(inputs, inner)
        self.dw_mid = _unit(inner, inner, middle, stride, groups=inner) if middle else nn.Identity()
        self.pw_proj = _unit(inner, outputs, linear=True)
        self._adds = inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return changed + features if self._adds else changed


def _plain_stage(inputs: int, inner: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_unit(inputs, inner, 3, 2, norm="bn1"), _unit(inner, outputs, norm="bn1"))


class MobileNetV4(nn.Module):
    """Gives features at strides 4, 8, 16 and 32."""

    widths = (32, 64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, 32, 3, 2, 1, bias=False), nn.BatchNorm2d(32)
        last = [(4, (5, 5)), (4, (0, 5)), (3, (0, 5)), (4, (0, 3)), (4, (0, 3))]
        self.blocks = nn.Sequential(
            _plain_stage(32, 32, 32),
            _plain_stage(32, 96, 64),
            nn.Sequential(
                InvertedBlock(64, 96, 3, (5, 5), stride=2),
                *(InvertedBlock(96, 96, 2, (0, 3)) for _ in range(4)),
                InvertedBlock(96, 96, 4, (3, 0)),
            ),
            nn.Sequential(
                InvertedBlock(96, 128, 6, (3, 3), stride=2),
                *(InvertedBlock(128, 128, *shape) for shape in last),
            ),
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [self.bn1(self.conv_stem(pictures)).relu_()]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return features[1:]

    def freeze(self, *, first_stage: bool) -> None:
        """Keep the first filters as they are: their gradients are the dearest on a CPU."""
        self.conv_stem.requires_grad_(False)
        self.bn1.requires_grad_(False)
        self.blocks[0].requires_grad_(not first_stage)
