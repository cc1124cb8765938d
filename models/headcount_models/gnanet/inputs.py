"""How a picture enters the network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import CONTEXT_STRIDE_PX

# ImageNet's statistics, averaged over the colours so that int8 holds the input exactly.
GREY = 114
CONTRAST = 58.0


def pad(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Extend an (height, width, 3) picture down and to the right, to whole attention cells."""
    below, beside = (-side % CONTEXT_STRIDE_PX for side in picture.shape[:2])
    if not below and not beside:
        return np.ascontiguousarray(picture)
    padded = cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=[GREY] * 3)
    return np.asarray(padded, np.uint8)
