"""The shape of a MACN network, and its named presets."""

from dataclasses import dataclass
from typing import ClassVar

from headcount_models.gnanet.config import Preset

# The network pools over all that it sees, so a picture is counted in tiles as large as the crops
# that it was trained on (section 3.2).
TILE_PX = 256
# The network gives a density for each pixel times this (section 3.3).
DENSITY_GAIN = 100.0
LEVELS = 3


@dataclass(frozen=True)
class MACNConfig:
    """Everything needed to rebuild the network around a checkpoint.

    Attributes:
        preset: Whose backbone and training recipe to use.
        backbone: Hugging Face name of the ImageNet weights that training starts from.
        stride_px: The side of a cell of the density map.
        pyramid: Channels at each level of the top-down path.
        groups: Of each of Pyramid Split Attention's kernels, which are 3, 5, 7 and 9 wide.
        channels: Of the layers that make the density maps.
    """

    architecture: ClassVar[str] = "macn"

    preset: Preset
    backbone: str
    stride_px: int
    pyramid: int
    groups: tuple[int, ...]
    channels: int

    @property
    def input_sizes(self) -> tuple[tuple[int, int], ...]:
        return ((TILE_PX, TILE_PX),)


PRESETS: dict[Preset, MACNConfig] = {
    "compact": MACNConfig("compact", "timm/resnet18.a1_in1k", 8, 64, (1, 1, 2, 2), 64),
    "paper": MACNConfig("paper", "timm/vgg16.tv_in1k", 4, 256, (1, 4, 8, 16), 512),
}
