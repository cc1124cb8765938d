"""The shape of an MMF network, and its named presets."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from headcount_models.gnanet.config import Preset

# A crop is measured only against its nearest, so memory grows with the crops and not their square.
NEIGHBOURS = 64


class Metric(StrEnum):
    """The distances that clustering can fuse."""

    EUCLIDEAN = "euclidean"
    COSINE = "cosine"
    CORRELATION = "correlation"
    CHEBYSHEV = "chebyshev"


@dataclass(frozen=True)
class ReidConfig:
    """Everything needed to rebuild the network around a checkpoint.

    Attributes:
        preset: Whose backbone and training recipe to use.
        backbone: Hugging Face name of the ImageNet weights that training starts from.
        width: Of a crop, in pixels. It is twice as high.
        stripes: Bands, from head to foot, that are pooled apart.
        dimensions: Of each branch's vector.
    """

    architecture: ClassVar[str] = "reid"

    preset: Preset
    backbone: str
    width: int
    stripes: int
    dimensions: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, 2 * self.width

    @property
    def input_sizes(self) -> tuple[tuple[int, int], ...]:
        return (self.size,)


PRESETS: dict[Preset, ReidConfig] = {
    "compact": ReidConfig("compact", "timm/resnet18.a1_in1k", 64, stripes=4, dimensions=128),
    "paper": ReidConfig("paper", "timm/resnet50.a1_in1k", 128, stripes=1, dimensions=512),
}
