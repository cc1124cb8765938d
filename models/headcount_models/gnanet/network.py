"""GNANet (paper, section IV-B), split so that serving encodes each frame once."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from headcount_models.errors import HeadcountError
from headcount_models.gnanet import compact, published
from headcount_models.gnanet.attention import Neighbourhood, SampledAttention
from headcount_models.gnanet.config import CLIP_FRAMES, GNANetConfig
from headcount_models.gnanet.deformable import DeformableAttention
from headcount_models.gnanet.sampling import Draw

# One frame's encoding: its context, then whatever else the decoder takes from a centre frame.
Features = tuple[Tensor, ...]


def grid_of(features: Features) -> tuple[int, int]:
    """Give the (rows, columns) of the attention grid."""
    return features[0].shape[2], features[0].shape[3]


class ClipHead(nn.Module):
    """Turns three frames' features into the centre frame's maps, which `peaks` reads."""

    def __init__(self, config: GNANetConfig) -> None:
        super().__init__()
        parts, channels = published if config.preset == "paper" else compact, config.channels

        def attention(frames: int) -> nn.Module:
            if config.sampling == "deformable":
                return DeformableAttention(config, frames)
            return SampledAttention()

        self.aggregate = (
            None if config.single_image else parts.conv(CLIP_FRAMES * channels, channels)
        )
        self.scene = parts.conv(2 * channels, channels, 1) if config.scene else None
        self.scene_attention = attention(1) if config.scene else None
        self.target_attention = attention(1) if config.target else None
        self.temporal_attention = attention(CLIP_FRAMES) if config.temporal else None
        self.decoder: nn.Module = parts.Decoder(channels)

    def forward(
        self, contexts: tuple[Tensor, ...], skips: tuple[Tensor, ...], draw: tuple[Tensor, ...]
    ) -> Tensor:
        """`skips` is the rest of the centre frame's features; `draw` is a `sampling.Draw`."""
        scene, target, temporal = (Neighbourhood(*draw[:2], *draw[i : i + 2]) for i in (2, 4, 6))
        centre = contexts[1]

        # Scene modelling (IV-B-2): self-attention over the aggregated clip gives the context M.
        query = self.aggregate(torch.cat(contexts, 1)) if self.aggregate else centre
        if self.scene and self.scene_attention:
            query = self.scene(torch.cat([query, self.scene_attention(query, [query], scene)], 1))

        # Context cross-attention (IV-B-3): M asks the target frame, and all frames at once.
        # With neither, M goes straight to the decoder (V-D).
        attended = centre if self.target_attention or self.temporal_attention else query
        if self.target_attention:
            attended = attended + self.target_attention(query, [centre], target)
        if self.temporal_attention:
            attended = attended + self.temporal_attention(query, contexts, temporal)
        maps: Tensor = self.decoder(attended, *skips)
        return maps


def _encoder(config: GNANetConfig) -> compact.Encoder | published.Encoder:
    if config.preset == "paper":
        return published.Encoder()
    return compact.Encoder(config.channels, light=config.preset == "light")


class GNANet(nn.Module):
    """Finds the heads in the centre frame of a three-frame clip.

    `encoder` takes (batch, height, width, 3) RGB bytes, padded by `inputs.pad`, to `Features`.
    """

    def __init__(self, config: GNANetConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = _encoder(config)
        self.head = ClipHead(config)
        if config.feet:
            self._decoder().add_feet()

    def add_feet(self) -> None:
        """Let the network learn where people stand, if it does not say so yet."""
        if not self.config.feet:
            self._decoder().add_feet()
            self.config = replace(self.config, feet=True)

    def _decoder(self) -> compact.Decoder:
        if not isinstance(self.head.decoder, compact.Decoder):
            raise HeadcountError("the paper preset has one map, so it cannot learn feet")
        return self.head.decoder

    def forward(self, clip: Sequence[Features], draw: Draw) -> Tensor:
        """Give the centre frame's maps, as (batch, maps, rows, columns)."""
        contexts = tuple(features[0] for features in clip)
        tables = tuple(torch.from_numpy(table).to(contexts[0].device) for table in draw)
        maps: Tensor = self.head(contexts, clip[1][1:], tables)
        return maps
