"""How a picture enters the network."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import PAD_TO_PX

if TYPE_CHECKING:
    from torch import Tensor

# ImageNet's statistics, averaged over the colours so that int8 holds the input exactly.
GREY = 114
CONTRAST = 58.0


def normalised(pictures: "Tensor") -> "Tensor":
    """Take (batch, height, width, 3) RGB, from 0 to 255, to what a backbone expects."""
    pixels = pictures if pictures.is_floating_point() else pictures.float()
    return ((pixels - GREY) / CONTRAST).permute(0, 3, 1, 2)


def padded_size(picture: NDArray[np.uint8]) -> tuple[int, int]:
    """Give the least (width, height) of whole attention cells that holds a picture."""
    height, width = (side + -side % PAD_TO_PX for side in picture.shape[:2])
    return width, height


def pad(picture: NDArray[np.uint8], size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    """Extend an (height, width, 3) picture down and to the right, to `size` or `padded_size`."""
    width, height = size or padded_size(picture)
    below, beside = height - picture.shape[0], width - picture.shape[1]
    if not below and not beside:
        return np.ascontiguousarray(picture)
    padded = np.full((height, width, 3), GREY, np.uint8)
    padded[: picture.shape[0], : picture.shape[1]] = picture
    return padded
