"""The shape of an ACSiam network, and its named presets."""

from dataclasses import dataclass
from typing import ClassVar

from headcount_models.gnanet.config import Preset

# The side of a target's features, and of the response to a search, in cells (tables 1 and 2).
TEMPLATE_CELLS = 6
SEARCH_CELLS = 17
# The tracking stage knows roughly where a head is, so it searches less.
NEAR_CELLS = 9


@dataclass(frozen=True)
class ACSiamConfig:
    """Everything needed to rebuild the network around a checkpoint.

    Attributes:
        preset: Whose training recipe and response to use.
        target_px: The side of a target's patch.
        kernels: Each of the five layers' d.
        channels: Each layer's outputs.
        pools: How many of the first layers are followed by pooling.
        asymmetric: Without the 1×d and d×1 kernels, the network is plain SiamFC.
    """

    architecture: ClassVar[str] = "acsiam"

    preset: Preset
    target_px: int
    kernels: tuple[int, ...]
    channels: tuple[int, ...]
    pools: int
    asymmetric: bool = True

    @property
    def stride_px(self) -> int:
        return 2 << self.pools

    @property
    def normalises(self) -> bool:
        """Whether a response is a cosine, which also says how sure it is."""
        return self.preset == "compact"

    def search_px(self, cells: int) -> int:
        """Give the side of the patch whose response is `cells` wide."""
        return self.target_px + (cells - 1) * self.stride_px

    @property
    def input_sizes(self) -> tuple[tuple[int, int], ...]:
        sides = map(self.search_px, (1, NEAR_CELLS, SEARCH_CELLS))
        return tuple((side, side) for side in sides)


PRESETS: dict[Preset, ACSiamConfig] = {
    # The paper's geometry at half the resolution.
    "compact": ACSiamConfig("compact", 63, (7, 3, 3, 3, 3), (16, 32, 48, 48, 16), pools=1),
    "paper": ACSiamConfig("paper", 127, (11, 5, 3, 3, 3), (96, 256, 192, 192, 128), pools=2),
}
