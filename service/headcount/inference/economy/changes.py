"""Finds the cells of a picture that must be computed again."""

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import PAD_TO_PX
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture, halved

Cells = NDArray[np.bool_]

CELL_PX = PAD_TO_PX
# A block is smaller than the smallest head, and its mean holds a quarter of a pixel's noise.
_BLOCK_PX = 4
_BLOCKS = CELL_PX // _BLOCK_PX
# A block has changed when it is off by a share of the picture's brightness, within these levels.
_CONTRAST = 0.12
_LEVELS = (4, 14)
# Noise raises that, to a multiple of what the calmer cells show.
_NOISE_FACTOR = 2.2
_MAX_NOISE_LEVELS = 20
_MAX_CHANGED_SHARE = 0.75
_HEAD_REACH_SIZES = 0.75
_GROW = 0


def blocks_of(padded: Picture) -> Picture:
    return halved(halved(padded))


def with_cells(known: Picture, blocks: Picture, cells: Cells) -> Picture:
    """Give what has been computed once these cells have. Elsewhere, a slow change adds up."""
    mask = cells.view(np.uint8).repeat(_BLOCKS, 0).repeat(_BLOCKS, 1)
    return np.asarray(cv2.copyTo(blocks, mask, known.copy()), np.uint8)


def changed_cells(known: Picture, blocks: Picture) -> Cells:
    """Compare two pictures' blocks. If most cells have changed, the rest are taken to have too."""
    cell = np.ones((_BLOCKS + 2 * _GROW, 3 * (_BLOCKS + 2 * _GROW)), np.uint8)
    differences = cv2.absdiff(known, blocks).reshape(len(blocks), -1)
    levels = cv2.dilate(differences, cell, anchor=(3 * _GROW, _GROW))[::_BLOCKS, :: 3 * _BLOCKS]
    calm = np.partition(levels, levels.size // 4, None)[levels.size // 4]
    noise = min(_NOISE_FACTOR * float(calm), _MAX_NOISE_LEVELS)
    faint = min(max(_CONTRAST * cv2.mean(blocks)[1], _LEVELS[0]), _LEVELS[1])
    changed = np.asarray(levels > max(noise, faint))
    return changed | (np.count_nonzero(changed) > _MAX_CHANGED_SHARE * changed.size)


def with_whole_heads(cells: Cells, heads: Heads) -> Cells:
    """The middle of a head may look the same after it has moved, so all of it is computed."""
    reach = _HEAD_REACH_SIZES * heads.size[:, None]
    boxes = np.hstack([heads.xy - reach, heads.xy + reach + CELL_PX]).clip(0) // CELL_PX
    grown = cells.copy()
    for left, top, right, bottom in boxes.astype(int).tolist():
        if cells[top:bottom, left:right].any():
            grown[top:bottom, left:right] = True
    return grown
