"""Tells when a scene has not changed, so that the model need not look at it again."""

import cv2
import numpy as np

from headcount_models.patches import Picture

# A block is smaller than the smallest head, and its mean holds a quarter of a pixel's noise.
_BLOCK_PX = 4
_MAX_LEVELS = 6
# A change too faint to count is seen this late at most.
_MAX_AGE_S = 1.0


class SceneWatch:
    """Compares with the last picture that counted as new, so a slow drift adds up."""

    def __init__(self) -> None:
        self._blocks: Picture | None = None
        self._seen_s = 0.0

    def is_new(self, picture: Picture, pts_s: float) -> bool:
        height, width = (-(-side // _BLOCK_PX) for side in picture.shape[:2])
        blocks = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        if (
            self._blocks is not None
            and self._blocks.shape == blocks.shape
            and 0 <= pts_s - self._seen_s < _MAX_AGE_S
            and cv2.norm(self._blocks, blocks, cv2.NORM_INF) <= _MAX_LEVELS
        ):
            return False
        self._blocks, self._seen_s = np.asarray(blocks, np.uint8), pts_s
        return True
