"""Finds the cells of a picture that must be computed again."""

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
# If this share of the cells lies beside a change, the light has changed or the camera has moved.
_MAX_STIRRED_SHARE = 0.85
# How far a change reaches among heads of these sizes. Whole cells add to it.
_HEADS_PX, _REACHES_PX = (14, 28), (4, 32)


def blocks_of(padded: Picture) -> Picture:
    return halved(halved(padded))


def with_cells(known: Picture, blocks: Picture, cells: Cells) -> Picture:
    """Give what has been computed once these cells have. Elsewhere, a slow change adds up."""
    mask = cells.view(np.uint8).repeat(_BLOCKS, 0).repeat(_BLOCKS, 1)
    return np.asarray(cv2.copyTo(blocks, mask, known.copy()), np.uint8)


def changed_cells(known: Picture, blocks: Picture, head_px: float) -> Cells:
    """Compare two pictures' blocks. After a change nearly everywhere, all cells are given.

    The networks know a head by its surroundings, so a change reaches further among larger heads.
    """
    differences = cv2.absdiff(known, blocks).reshape(len(blocks), -1)
    levels = _highest(differences, 0)
    noise = min(_NOISE_FACTOR * _quantile(levels, 0.25), _MAX_NOISE_LEVELS)
    visible = min(_BRIGHTNESS_SHARE * cv2.mean(blocks)[1], _CONTRAST_SHARE * _contrast(blocks))
    least = max(noise, min(max(visible, _LEVELS[0]), _LEVELS[1]))
    stirred = cv2.dilate(levels, np.ones((3, 3), np.uint8)) > least
    if np.count_nonzero(stirred) > _MAX_STIRRED_SHARE * levels.size:
        return np.ones(levels.shape, bool)
    reach_px = np.interp(head_px, _HEADS_PX, _REACHES_PX)
    return np.asarray(_highest(differences, int(reach_px // _BLOCK_PX)) > least)


def _contrast(blocks: Picture) -> float:
    """The span of green within a detailed cell. A caption or a black border does not raise it."""
    kernel = np.ones((_BLOCKS, _BLOCKS), np.uint8)
    spans = cv2.morphologyEx(blocks[..., 1], cv2.MORPH_GRADIENT, kernel, anchor=(0, 0))
    return _quantile(spans[::_BLOCKS, ::_BLOCKS], 0.8)


def _quantile(values: cv2.typing.MatLike, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values, rank, None)[rank])


def _highest(differences: cv2.typing.MatLike, reach: int) -> cv2.typing.MatLike:
    """Give the highest of any colour in each cell, and in `reach` blocks around it."""
    side = _BLOCKS + 2 * reach
    spread = cv2.dilate(differences, np.ones((side, 3 * side), np.uint8), anchor=(3 * reach, reach))
    return spread[::_BLOCKS, :: 3 * _BLOCKS]
