"""The encoder and decoder of the compact and light presets."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.config import FOOT_MAPS, MAPS
from headcount_models.gnanet.inputs import normalised
from headcount_models.resnet import ResNet18

DETAIL_CHANNELS = 32
_LIGHT_WIDTHS = (16, 48, 80)
_SUBCELLS = 4
_PRIOR_LOGIT = -3.5


def conv(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def maps_layer(inputs: int) -> nn.Conv2d:
    """The last layer, for a pixel shuffle by 2. It starts by finding nobody."""
    layer = nn.Conv2d(inputs, MAPS * _SUBCELLS, 1)
    nn.init.normal_(layer.weight, std=0.01)
    prior = torch.zeros(MAPS * _SUBCELLS)
    prior[:_SUBCELLS] = prior[-_SUBCELLS:] = _PRIOR_LOGIT
    layer.bias = nn.Parameter(prior)
    return layer


class Encoder(nn.Module):
    """Gives the context at stride 16, and for the decoder features at strides 8 and 4."""

    def __init__(self, channels: int, *, light: bool = False) -> None:
        super().__init__()
        self.backbone = ResNet18(inner=_LIGHT_WIDTHS) if light else ResNet18()
        stride4, stride8, stride16 = self.backbone.widths
        self.detail = conv(stride4, DETAIL_CHANNELS, 1)
        self.middle = conv(stride8, channels, 1)
        self.context = conv(stride16, channels, 1)
        # Large heads need a wider view than the backbone has at stride 16.
        self.widen = nn.Sequential(*(conv(channels, channels, dilation=each) for each in (2, 3)))

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        stride4, stride8, stride16 = self.backbone(normalised(pictures))
        context = self.context(stride16)
        return context + self.widen(context), self.middle(stride8), self.detail(stride4)


class Decoder(nn.Module):
    """From attended features to `MAPS` maps at stride 2, and the feet's after them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.stride16 = conv(channels, channels)
        self.stride8 = conv(channels, DETAIL_CHANNELS)
        self.stride4 = conv(DETAIL_CHANNELS, DETAIL_CHANNELS)
        self.maps = maps_layer(DETAIL_CHANNELS)

    def add_feet(self) -> None:
        """Add maps that put everyone's feet in the usual place, until they are trained."""
        added = FOOT_MAPS * _SUBCELLS
        self.maps.out_channels += added
        for name, values in list(self.maps.named_parameters()):
            zeros = values.new_zeros(added, *values.shape[1:])
            setattr(self.maps, name, nn.Parameter(torch.cat([values.detach(), zeros])))

    def forward(self, attended: Tensor, middle: Tensor, detail: Tensor) -> Tensor:
        features = self.stride16(attended)
        features = self.stride8(functional.interpolate(features, scale_factor=2.0) + middle)
        features = self.stride4(functional.interpolate(features, scale_factor=2.0) + detail)
        # Half precision would flatten the tops of the peaks.
        with torch.autocast(features.device.type, enabled=False):
            return functional.pixel_shuffle(self.maps(features.float()), 2)
