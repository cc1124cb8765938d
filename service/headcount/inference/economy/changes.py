"""Finds the rectangles of a picture that must be computed again. They are measured in cells."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import PAD_TO_PX
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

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
# What a network gives at the rim of its input is poor, so a rectangle is computed this much larger.
MARGIN_CELLS = 1
# Each call of the networks costs as much as this many cells.
_CALL_CELLS = 12
_MAX_PARTS = 48
_MAX_COST_SHARE = 0.85
_HEAD_REACH_SIZES = 0.75


class Part(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def grown(self, cells: int, grid: tuple[int, int]) -> Self:
        """`grid` is the picture's rows and columns."""
        return type(self)(
            max(self.left - cells, 0),
            max(self.top - cells, 0),
            min(self.right + cells, grid[1]),
            min(self.bottom + cells, grid[0]),
        )

    def slices(self, steps: int, origin: "Part | None" = None) -> tuple[slice, slice]:
        """Give its rows and columns in a grid of `steps` to a cell that begins at `origin`."""
        x, y = origin[:2] if origin else (0, 0)
        return (
            slice((self.top - y) * steps, (self.bottom - y) * steps),
            slice((self.left - x) * steps, (self.right - x) * steps),
        )


def blocks_of(padded: Picture) -> Picture:
    height, width = (side // _BLOCK_PX for side in padded.shape[:2])
    return np.asarray(cv2.resize(padded, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def with_parts(known: Picture, blocks: Picture, parts: list[Part]) -> Picture:
    """Give what has been computed once these parts have. Elsewhere, a slow change adds up."""
    known = known.copy()
    for part in parts:
        known[part.slices(_BLOCKS)] = blocks[part.slices(_BLOCKS)]
    return known


def changed_parts(known: Picture, blocks: Picture, heads: Heads) -> list[Part] | None:
    """Compare two pictures' blocks. None says that the whole picture is about as cheap.

    No part ends in the middle of one of the `heads`.
    """
    changed = _changed_cells(known, blocks)
    reach = _HEAD_REACH_SIZES * heads.size[:, None]
    boxes = np.hstack([heads.xy - reach, heads.xy + reach + CELL_PX]).clip(0) // CELL_PX
    grown = cv2.dilate(changed, np.ones((3, 3), np.uint8))
    for left, top, right, bottom in boxes.astype(int).tolist():
        if grown[top:bottom, left:right].any():
            grown[top:bottom, left:right] = 1
    count, _, stats, _ = cv2.connectedComponentsWithStats(grown)
    if count > _MAX_PARTS or grown.mean() > _MAX_COST_SHARE:
        return None
    corners = stats[1:, :2].astype(np.int64)
    parts = _merged(np.hstack([corners, corners + stats[1:, 2:4]]))
    if _cost(parts).sum() > _MAX_COST_SHARE * changed.size:
        return None
    return [Part(*each) for each in parts.tolist()]


def _changed_cells(known: Picture, blocks: Picture) -> NDArray[np.uint8]:
    cell = np.ones((_BLOCKS, 3 * _BLOCKS), np.uint8)
    differences = cv2.absdiff(known, blocks).reshape(len(blocks), -1)
    levels = cv2.dilate(differences, cell, anchor=(0, 0))[::_BLOCKS, :: 3 * _BLOCKS]
    calm = np.partition(levels, levels.size // 4, None)[levels.size // 4]
    noise = min(_NOISE_FACTOR * float(calm), _MAX_NOISE_LEVELS)
    faint = float(np.clip(_CONTRAST * cv2.mean(blocks)[1], *_LEVELS))
    return (levels > max(noise, faint)).astype(np.uint8)


def _cost(parts: NDArray[np.int64]) -> NDArray[np.int64]:
    sides = parts[..., 2:] - parts[..., :2] + 2 * MARGIN_CELLS
    cost: NDArray[np.int64] = sides.prod(-1) + _CALL_CELLS
    return cost


def _merged(parts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Join the pair that saves most, for as long as one saves anything."""
    while len(parts) > 1:
        starts, ends = parts[:, :2], parts[:, 2:]
        unions = np.dstack([np.minimum(starts[:, None], starts), np.maximum(ends[:, None], ends)])
        saved = np.triu(np.add.outer(_cost(parts), _cost(parts)) - _cost(unions), 1)
        first, second = np.unravel_index(saved.argmax(), saved.shape)
        if saved[first, second] <= 0:
            break
        parts[first] = unions[first, second]
        parts = np.delete(parts, second, 0)
    return parts
