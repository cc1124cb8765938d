"""The teacher's own layers, which turn DINOv2's features into GNANet's maps."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.compact import conv, maps_layer
from headcount_models.gnanet.config import MAP_STRIDE_PX
from headcount_models.teacher.config import PATCH_PX, TeacherConfig

_FINE_CHANNELS = 48
_CHANNEL_DROPOUT = 0.15


class Decoder(nn.Module):
    """From features at a stride of 14 px, by way of 7 and 3.5 px, to maps at GNANet's stride."""

    def __init__(self, config: TeacherConfig) -> None:
        super().__init__()
        self.config, channels = config, config.channels
        self.dropout = nn.Dropout2d(_CHANNEL_DROPOUT)
        self.reduce = conv(config.width * len(config.layers), channels, 1)
        self.near = conv(channels, channels)
        # A large head spans many patches.
        self.far = conv(channels, channels, dilation=2)
        self.fine = nn.Sequential(
            conv(channels, 4 * _FINE_CHANNELS, 1),
            nn.PixelShuffle(2),
            conv(_FINE_CHANNELS, _FINE_CHANNELS),
        )
        self.maps = maps_layer(_FINE_CHANNELS)

    def forward(self, features: Tensor) -> Tensor:
        size = [side * PATCH_PX // MAP_STRIDE_PX for side in features.shape[2:]]
        features = self.reduce(self.dropout(features))
        features = features + self.near(features)
        features = self.fine(features + self.far(features))
        with torch.autocast(features.device.type, enabled=False):
            maps = functional.pixel_shuffle(self.maps(features.float()), 2)
            return functional.interpolate(maps, size, mode="bilinear")
