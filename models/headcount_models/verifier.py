"""What the verifier is shown: a peak's surroundings, scaled so that its head fills one token."""

import numpy as np

from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture, cut

TOKEN_PX = 14
# The patch's columns and rows of tokens. The head is in the middle column, in this row.
GRID, HEAD_ROW = (5, 7), 2
PATCH_PX = GRID[0] * TOKEN_PX, GRID[1] * TOKEN_PX


def patches_of(picture: Picture, peaks: Heads) -> Picture:
    """Give (n, height, width, 3), with room below each head for its body."""
    patches = np.empty((len(peaks), *PATCH_PX[::-1], 3), np.uint8)
    centres = peaks.xy + peaks.size[:, None] * (0, GRID[1] // 2 - HEAD_ROW)
    for patch, centre, size in zip(patches, centres, peaks.size, strict=True):
        patch[:] = cut(picture, centre, np.multiply(GRID, size), PATCH_PX)
    return patches
