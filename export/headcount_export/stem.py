"""Rewrites the compact encoder's first convolution into an equal one that runs faster in int8.

ONNX Runtime's fast kernel takes channels in fours, and a picture has three. Each 2×2 block of
pixels therefore becomes one cell of twelve channels, and the 7×7 filters at stride 2 become 4×4
filters at stride 1.
"""

from copy import deepcopy

from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.compact import Encoder


class BlockEncoder(nn.Module):
    """Gives what `encoder` gives, for pictures whose sides are even."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = deepcopy(encoder)
        self.encoder.backbone.conv1 = _BlockConv(encoder.backbone.conv1)
        self.eval()

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        features: tuple[Tensor, ...] = self.encoder(_blocks(pictures))
        return features


class _BlockConv(nn.Conv2d):
    def __init__(self, stem: nn.Conv2d) -> None:
        super().__init__(12, stem.out_channels, 4, bias=False)
        filters = functional.pad(stem.weight.detach(), (1, 0, 1, 0)).permute(0, 2, 3, 1)
        self.weight = nn.Parameter(_blocks(filters).permute(0, 3, 1, 2).contiguous())

    def forward(self, blocks: Tensor) -> Tensor:
        return super().forward(functional.pad(blocks, (2, 1, 2, 1)))


def _blocks(pixels: Tensor) -> Tensor:
    """Take (batch, height, width, 3) to (batch, height / 2, width / 2, 12)."""
    batch, height, width, _ = pixels.shape
    pairs = pixels.reshape(batch, height // 2, 2, width // 2, 6)
    return pairs.transpose(2, 3).flatten(3)
