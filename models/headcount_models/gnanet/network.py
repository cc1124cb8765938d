"""GNANet (paper, section IV-B), split so that serving encodes each frame once."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.attention import Neighbourhood, attend
from headcount_models.gnanet.config import CLIP_FRAMES, MAPS, GNANetConfig
from headcount_models.gnanet.inputs import CONTRAST, GREY
from headcount_models.gnanet.sampling import Draw
from headcount_models.resnet import ResNet18

_DETAIL_CHANNELS = 32
_SUBCELLS = 4
_PRIOR_LOGIT = -3.5


class Features(NamedTuple):
    """One frame's encoding, at strides 16, 8 and 4. Of a neighbour, only `context` is used."""

    context: Tensor
    middle: Tensor
    detail: Tensor

    @property
    def grid(self) -> tuple[int, int]:
        """The (rows, columns) of the attention grid."""
        return self.context.shape[2], self.context.shape[3]


def _conv(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Encoder(nn.Module):
    """The backbone (IV-B-1). Takes (batch, height, width, 3) RGB bytes, padded by `inputs.pad`."""

    def __init__(self, config: GNANetConfig) -> None:
        super().__init__()
        channels = config.channels
        self.backbone = ResNet18()
        stride4, stride8, stride16 = self.backbone.widths
        self.detail = _conv(stride4, _DETAIL_CHANNELS, 1)
        self.middle = _conv(stride8, channels, 1)
        self.context = _conv(stride16, channels, 1)
        # Large heads need a wider view than three ResNet stages have.
        self.widen = nn.Sequential(
            _conv(channels, channels, dilation=2), _conv(channels, channels, dilation=3)
        )

    def forward(self, pictures: Tensor) -> Features:
        normalised = (pictures.float() - GREY) / CONTRAST
        stride4, stride8, stride16 = self.backbone(normalised.permute(0, 3, 1, 2))
        context = self.context(stride16)
        return Features(context + self.widen(context), self.middle(stride8), self.detail(stride4))


class Decoder(nn.Module):
    """Localisation (IV-B-4): from attended features to maps at stride 2."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.stride16 = _conv(channels, channels)
        self.stride8 = _conv(channels, _DETAIL_CHANNELS)
        self.stride4 = _conv(_DETAIL_CHANNELS, _DETAIL_CHANNELS)
        self.maps = nn.Conv2d(_DETAIL_CHANNELS, MAPS * _SUBCELLS, 1)
        nn.init.normal_(self.maps.weight, std=0.01)
        prior = torch.zeros(MAPS * _SUBCELLS)
        prior[:_SUBCELLS] = _PRIOR_LOGIT
        self.maps.bias = nn.Parameter(prior)

    def forward(self, attended: Tensor, middle: Tensor, detail: Tensor) -> Tensor:
        features = self.stride16(attended)
        features = self.stride8(functional.interpolate(features, scale_factor=2.0) + middle)
        features = self.stride4(functional.interpolate(features, scale_factor=2.0) + detail)
        # Half precision would flatten the tops of the peaks.
        with torch.autocast(features.device.type, enabled=False):
            return functional.pixel_shuffle(self.maps(features.float()), 2)


class ClipHead(nn.Module):
    """Turns three frames' features into the centre frame's maps, which `peaks` reads."""

    def __init__(self, config: GNANetConfig) -> None:
        super().__init__()
        self.aggregate = _conv(CLIP_FRAMES * config.channels, config.channels)
        self.scene = _conv(2 * config.channels, config.channels, 1)
        self.decoder = Decoder(config.channels)

    def forward(
        self,
        before: Tensor,
        context: Tensor,
        after: Tensor,
        middle: Tensor,
        detail: Tensor,
        *draw: Tensor,
    ) -> Tensor:
        """`draw` holds the fields of a `sampling.Draw`, in order."""
        scene, target, temporal = (Neighbourhood(*draw[:2], *draw[i : i + 2]) for i in (2, 4, 6))

        # Scene modelling (IV-B-2): self-attention over the aggregated clip gives the context M.
        aggregated = self.aggregate(torch.cat([before, context, after], 1))
        cells = _to_cells(aggregated)
        gathered = _to_grid(attend(cells, cells, scene), context)
        query = _to_cells(self.scene(torch.cat([aggregated, gathered], 1)))

        # Context cross-attention (IV-B-3): M asks the target frame, and all frames at once.
        frames = [_to_cells(frame) for frame in (before, context, after)]
        attended = attend(query, frames[1], target) + attend(query, torch.cat(frames, 1), temporal)
        maps: Tensor = self.decoder(context + _to_grid(attended, context), middle, detail)
        return maps


class GNANet(nn.Module):
    """Finds the heads in the centre frame of a three-frame clip."""

    def __init__(self, config: GNANetConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.head = ClipHead(config)

    def forward(self, clip: Sequence[Features], draw: Draw) -> Tensor:
        """Give the maps, as (batch, `MAPS`, height / 2, width / 2)."""
        before, centre, after = clip
        tables = (torch.from_numpy(table).to(centre.context.device) for table in draw)
        maps: Tensor = self.head(
            before.context, centre.context, after.context, centre.middle, centre.detail, *tables
        )
        return maps


def _to_cells(grid: Tensor) -> Tensor:
    return grid.permute(0, 2, 3, 1).flatten(1, 2)


def _to_grid(cells: Tensor, like: Tensor) -> Tensor:
    return torch.unflatten(cells, 1, like.shape[2:]).permute(0, 3, 1, 2)
