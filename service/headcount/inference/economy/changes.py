"""Finds the cells of a picture that must be computed again, by its luma."""

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import PAD_TO_PX
from headcount_models.patches import Picture, halved

Cells = NDArray[np.bool_]

CELL_PX = PAD_TO_PX
# A block is smaller than the smallest head, and its mean holds a quarter of a pixel's noise.
_BLOCK_PX = 4
_BLOCKS = CELL_PX // _BLOCK_PX
# A block has changed when it is off by a share of the picture's brightness or of its contrast,
# within these levels. The networks find heads in the dark and in haze, where both are low.
_BRIGHTNESS_SHARE, _CONTRAST_SHARE = 0.12, 0.2
_LEVELS = (2, 14)
# Noise raises that, to a multiple of what the calmer cells show.
_NOISE_FACTOR = 2.2
_MAX_NOISE_LEVELS = 20
# Compression leaves specks on textured parts. A lone block must stand out from those too.
_SPECK_SHARE = 0.9
# If this share of the cells lies beside a change, the light has changed or the camera has moved.
_MAX_STIRRED_SHARE = 0.85
# How far a change reaches among heads of these sizes. Whole cells add to it.
_HEADS_PX, _REACHES_PX = (14, 28), (4, 32)


def blocks_of(padded: Picture) -> Picture:
    """Cameras compress colour far more coarsely than luma, so it flickers in a still scene."""
    return halved(halved(np.asarray(cv2.cvtColor(padded, cv2.COLOR_RGB2GRAY), np.uint8)))


def with_cells(known: Picture, blocks: Picture, cells: Cells) -> Picture:
    """Give what has been computed once these cells have. Elsewhere, a slow change adds up."""
    mask = cv2.resize(cells.view(np.uint8), known.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.copyTo(blocks, mask, known.copy()), np.uint8)


def changed_cells(known: Picture, blocks: Picture, head_px: float) -> Cells:
    """Compare two pictures' blocks. After a change nearly everywhere, all cells are given.

    The networks know a head by its surroundings, so a change reaches further among larger heads,
    if it is broader than a speck of noise.
    """
    differences = cv2.absdiff(known, blocks)
    levels = _highest(differences, 0)
    noise = min(_NOISE_FACTOR * _quantile(levels, 0.25), _MAX_NOISE_LEVELS)
    visible = min(_BRIGHTNESS_SHARE * cv2.mean(blocks)[0], _CONTRAST_SHARE * _contrast(blocks))
    least = max(noise, min(max(visible, _LEVELS[0]), _LEVELS[1]))
    stirred = cv2.dilate(levels, np.ones((3, 3), np.uint8)) > least
    if np.count_nonzero(stirred) > _MAX_STIRRED_SHARE * levels.size:
        return np.ones(levels.shape, bool)
    broad = cv2.absdiff(cv2.blur(known, (3, 3)), cv2.blur(blocks, (3, 3)))
    calm = levels[_highest(broad, 0) <= least]
    speck = min(_NOISE_FACTOR * _quantile(calm, _SPECK_SHARE), _LEVELS[1]) if calm.size else 0
    reach = int(np.interp(head_px, _HEADS_PX, _REACHES_PX) // _BLOCK_PX)
    changed = _highest(differences, 1) > max(least, speck)
    return np.asarray(changed | (_highest(broad, reach - 1) > least))


def _contrast(blocks: Picture) -> float:
    """The span of luma within a detailed cell. A caption or a black border does not raise it."""
    kernel = np.ones((_BLOCKS, _BLOCKS), np.uint8)
    spans = cv2.morphologyEx(blocks, cv2.MORPH_GRADIENT, kernel, anchor=(0, 0))
    return _quantile(spans[::_BLOCKS, ::_BLOCKS], 0.8)


def _quantile(values: cv2.typing.MatLike, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values, rank, None)[rank])


def _highest(differences: cv2.typing.MatLike, reach: int) -> cv2.typing.MatLike:
    """Give the highest in each cell, and in `reach` blocks around it."""
    side = _BLOCKS + 2 * reach
    spread = cv2.dilate(differences, np.ones((side, side), np.uint8), anchor=(reach, reach))
    return spread[::_BLOCKS, ::_BLOCKS]
