"""The paper preset's encoder (IV-B-1) and decoder (IV-B-4)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from headcount_models.gnanet.inputs import normalised
from headcount_models.vgg import VGG16

_DECODER_WIDTHS = (256, 128, 64)
_PRIOR_LOGIT = -3.0


def conv(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation)
    # With no normalisation, torch's default scale would lose the signal over twenty layers.
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class Encoder(nn.Module):
    """Gives the context, of 512 channels at stride 8."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = VGG16(stages=4)

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        return (self.backbone(normalised(pictures))[-1],)


class Decoder(nn.Module):
    """RAZNet's localisation branch. It gives one map: each pixel's logit of being a head."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        layers: list[nn.Module] = [conv(channels, channels, dilation=2) for _ in range(3)]
        for inputs, outputs in pairwise((channels, *_DECODER_WIDTHS)):
            enlarge = nn.ConvTranspose2d(inputs, outputs, 3, 2, padding=1, output_padding=1)
            nn.init.kaiming_normal_(enlarge.weight, nonlinearity="relu")
            layers += [enlarge, nn.ReLU(inplace=True), conv(outputs, outputs, dilation=2)]
        self.layers = nn.Sequential(*layers)
        self.maps = nn.Conv2d(_DECODER_WIDTHS[-1], 1, 1)
        nn.init.normal_(self.maps.weight, std=0.01)
        self.maps.bias = nn.Parameter(torch.tensor([_PRIOR_LOGIT]))

    def forward(self, attended: Tensor) -> Tensor:
        features = self.layers(attended)
        with torch.autocast(features.device.type, enabled=False):
            logits: Tensor = self.maps(features.float())
            return logits
