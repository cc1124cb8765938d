"""The ResNet backbones, with the parameter names of the published weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models import winograd


def _normed(conv: nn.Conv2d, norm: nn.BatchNorm2d, features: Tensor) -> Tensor:
    """Apply both. Fixed statistics fold into the filters, which saves a pass over the output."""
    # Exporters do their own folding.
    if (norm.training and norm.weight.requires_grad) or torch.compiler.is_exporting():
        normed: Tensor = norm(conv(features))
        return normed
    assert norm.running_mean is not None
    assert norm.running_var is not None
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    filters, bias = conv.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
    if winograd.is_quicker(conv, features):
        return winograd.convolve(features, filters, bias)
    return functional.conv2d(features, filters, bias, conv.stride, conv.padding)


def _shortcut(inputs: int, outputs: int, stride: int) -> nn.Module:
    if inputs == outputs:
        return nn.Identity()
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, inner: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, inner, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(inner)
        self.conv2 = nn.Conv2d(inner, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = _shortcut(inputs, outputs, stride)

    def forward(self, features: Tensor) -> Tensor:
        return self.summed(features, self.inner(features)).relu_()

    def inner(self, features: Tensor) -> Tensor:
        return _normed(self.conv1, self.bn1, features).relu_()

    def summed(self, features: Tensor, inner: Tensor) -> Tensor:
        return _normed(self.conv2, self.bn2, inner).add_(self.downsample(features))


class ResNet18(nn.Module):
    """Through its third stage. Gives features at strides 4, 8 and 16."""

    widths = (64, 128, 256)
    stride = 16

    def __init__(self, last_filters: int | None = None, inner: Sequence[int] = widths) -> None:
        """Each stage's blocks have `inner` channels inside, and the last block `last_filters`."""
        super().__init__()
        first, second, third = inner
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64, 1, first), Block(64, 64, 1, first))
        self.layer2 = nn.Sequential(Block(64, 128, 2, second), Block(128, 128, 1, second))
        self.layer3 = nn.Sequential(
            Block(128, 256, 2, third), Block(256, 256, 1, last_filters or third)
        )

    @property
    def blocks(self) -> list[Block]:
        return [each for each in self.modules() if isinstance(each, Block)]

    def stem(self, pictures: Tensor) -> Tensor:
        return functional.max_pool2d(_normed(self.conv1, self.bn1, pictures).relu_(), 3, 2, 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        stride4 = self.layer1(self.stem(pictures))
        stride8 = self.layer2(stride4)
        return stride4, stride8, self.layer3(stride8)

    def freeze(self, *, first_stage: bool) -> None:
        """Keep the first filters as they are: their gradients are the dearest on a CPU."""
        self.conv1.requires_grad_(False)
        self.bn1.requires_grad_(False)
        self.layer1.requires_grad_(not first_stage)


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        inner = outputs // 4
        self.conv1, self.bn1 = nn.Conv2d(inputs, inner, 1, bias=False), nn.BatchNorm2d(inner)
        self.conv2 = nn.Conv2d(inner, inner, 3, stride, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(inner)
        self.conv3, self.bn3 = nn.Conv2d(inner, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = _shortcut(inputs, outputs, stride)

    def forward(self, features: Tensor) -> Tensor:
        inner = _normed(self.conv2, self.bn2, _normed(self.conv1, self.bn1, features).relu_())
        return _normed(self.conv3, self.bn3, inner.relu_()).add_(self.downsample(features)).relu_()


def _stage(inputs: int, outputs: int, stride: int, blocks: int) -> nn.Sequential:
    rest = (_Bottleneck(outputs, outputs, 1) for _ in range(blocks - 1))
    return nn.Sequential(_Bottleneck(inputs, outputs, stride), *rest)


class ResNet50(nn.Module):
    """Gives features at stride 32."""

    widths = (2048,)
    stride = 32

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2 = _stage(64, 256, 1, 3), _stage(256, 512, 2, 4)
        self.layer3, self.layer4 = _stage(512, 1024, 2, 6), _stage(1024, 2048, 2, 3)

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        stem = functional.max_pool2d(_normed(self.conv1, self.bn1, pictures).relu_(), 3, 2, 1)
        return (self.layer4(self.layer3(self.layer2(self.layer1(stem)))),)
