"""What the verifier is shown: a peak's surroundings, scaled so that its head fills one token."""

import cv2
import numpy as np

from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture, cut

TOKEN_PX = 14
# The patch's columns and rows of tokens. The head is in the middle column, in this row.
GRID, HEAD_ROW = (5, 7), 2
PATCH_PX = GRID[0] * TOKEN_PX, GRID[1] * TOKEN_PX
# A picture whose levels deviate less than this is hazy. Its contrast is raised so much at most.
_CLEAR_LEVELS, _MOST_GAIN = 30.0, 6.0


def patches_of(picture: Picture, peaks: Heads) -> Picture:
    """Give (n, height, width, 3), with room below each head for its body.

    The verifier takes faint people for reflections, so where all else is faint, they are cleared.
    """
    if (gain := haze_of(picture)) > 1:
        mean = picture[::8, ::8].mean()
        tones = (mean + gain * (np.arange(256) - mean)).round().clip(0, 255)
        picture = np.asarray(cv2.LUT(picture, tones.astype(np.uint8)), np.uint8)
    patches = np.empty((len(peaks), *PATCH_PX[::-1], 3), np.uint8)
    centres = peaks.xy + peaks.size[:, None] * (0, GRID[1] // 2 - HEAD_ROW)
    for patch, centre, size in zip(patches, centres, peaks.size, strict=True):
        patch[:] = cut(picture, centre, np.multiply(GRID, size), PATCH_PX)
    return patches


def haze_of(picture: Picture) -> float:
    """Give the factor by which the picture lacks contrast, which is 1 for a clear one."""
    return float(np.clip(_CLEAR_LEVELS / max(picture[::8, ::8].std(), 1), 1, _MOST_GAIN))
