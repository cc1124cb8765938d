"""The shape of a GNANet, and its named presets."""

from dataclasses import dataclass

CLIP_FRAMES = 3
CONTEXT_STRIDE_PX = 16
MAP_STRIDE_PX = 2
# The heat's logit, the x and y offset in head sizes, the size, and a correction to the score.
MAPS = 5
# The size map holds log(size / SIZE_UNIT_PX).
SIZE_UNIT_PX = 16.0


@dataclass(frozen=True)
class GNANetConfig:
    """Everything needed to rebuild the network around a checkpoint.

    Attributes:
        backbone: Hugging Face name of the ImageNet weights that training starts from.
        channels: Width of the features that attend to each other.
        focuses: Standard deviations of the key positions, in cells of the attention grid.
        keys: Keys for each focus, draw and frame.
        tile: Side of the square of queries that share keys. 1 draws for each query.
        draws: Monte Carlo draws averaged at inference. Training takes one.
    """

    backbone: str
    channels: int
    focuses: tuple[float, ...]
    keys: int
    tile: int
    draws: int


PRESETS = {
    # The paper's focuses of 3, 5 and 10 cells at stride 8 span the same pixels as these at 16.
    "compact": GNANetConfig(
        backbone="timm/resnet18.a1_in1k",
        channels=64,
        focuses=(1.5, 2.5, 5.0),
        keys=12,
        tile=4,
        draws=3,
    ),
}
