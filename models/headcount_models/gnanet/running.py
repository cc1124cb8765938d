"""The two steps in which any runtime runs a GNANet."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from headcount_models.data.labels import LabelledPicture, read_rgb
from headcount_models.gnanet.inputs import pad

FeaturesT = TypeVar("FeaturesT")


class Runner(Protocol[FeaturesT]):
    def encode(self, picture: NDArray[np.uint8]) -> FeaturesT:
        """Encode one (height, width, 3) RGB picture, padded by `inputs.pad`."""

    def maps(self, clip: Sequence[FeaturesT]) -> NDArray[np.float32]:
        """Give the maps of the centre one of three encoded frames."""


def encode_clip(
    runner: Runner[FeaturesT], picture: LabelledPicture
) -> tuple[list[FeaturesT], tuple[int, int]]:
    """Give a picture's encoded clip and its (width, height). A still is a repeated frame."""
    pixels = read_rgb(picture.path)
    before = centre = after = runner.encode(pad(pixels))
    if picture.neighbours:
        before, after = (runner.encode(pad(read_rgb(path))) for path in picture.neighbours)
    return [before, centre, after], (pixels.shape[1], pixels.shape[0])
