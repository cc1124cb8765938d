"""A frame as the networks get it under economy: reduced, with its changed cells marked."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount.inference.economy.changes import CELL_PX, Cells, blocks_of, changed_cells, with_cells
from headcount_models.gnanet.inputs import pad
from headcount_models.patches import Picture, halved

# A change too faint to count is seen this late at most: near another change, and far from any.
REFRESH_S, QUIET_REFRESH_S = 10.0, 60.0
_NEAR = np.ones((5, 5), np.uint8)
# Smaller heads are found as well with one Monte Carlo draw as with several. For many cells,
# several would take tens of megabytes.
_LARGE_HEAD_PX, _MANY_CELLS = 18, 1500
_BAND_CELLS = 4
# With nobody in view, fewer changed cells than this are mostly noise, and wait for the next second.
_FEW_CELLS = 10


@dataclass(frozen=True)
class View:
    """A frame, reduced and padded.

    Attributes:
        size: Its width and height before padding.
        chosen: The cells that must be computed anew.
        known: The blocks of what has been computed, once those cells are.
        due_s: When each cell is to be computed, even if it does not change.
        head_px: How wide a usual head is in it.
    """

    picture: Picture
    size: tuple[int, int]
    chosen: Cells
    known: Picture
    due_s: NDArray[np.float64]
    head_px: float

    @property
    def one_draw(self) -> bool:
        return bool(self.head_px < _LARGE_HEAD_PX or self.chosen.sum() > _MANY_CELLS)


def view_of(
    picture: Picture,
    size: tuple[int, int],
    pts_s: float,
    last: View | None,
    head_px: float,
    *,
    by_cell: bool = True,
    vacant: bool = False,
) -> View:
    """`last` is an earlier view of that size, and a `vacant` scene has shown nobody just now.

    Unless the networks can run `by_cell`, all cells are chosen or none.
    """
    padded = pad(_reduced(picture, size))
    blocks = blocks_of(padded)
    chosen = np.ones(np.floor_divide(padded.shape[:2], CELL_PX), bool)
    if last:
        changed = changed_cells(last.known, blocks, head_px)
        wait_s = 1 if vacant and np.count_nonzero(changed) < _FEW_CELLS else 0
        due_s = np.where(changed, last.due_s.clip(None, pts_s + wait_s), last.due_s)
        # A run of the networks has a fixed cost, so the cells of one second fall due together.
        chosen = np.floor(due_s) <= pts_s
        if not by_cell:
            chosen |= chosen.any()
        if not chosen.all():
            due_s = np.where(chosen, pts_s + QUIET_REFRESH_S, due_s)
            near = cv2.dilate(changed.view(np.uint8), _NEAR) > 0
            due_s = np.where(near, due_s.clip(None, pts_s + REFRESH_S), due_s)
            known = with_cells(last.known, blocks, chosen)
            return View(padded, size, chosen, known, due_s, head_px)
    turns = _turns(chosen.shape) if by_cell else np.ones(chosen.shape)
    due_s = pts_s + np.ceil(REFRESH_S * turns)
    return View(padded, size, chosen, blocks, due_s, head_px)


def _turns(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Let the cells fall due one after another, so that no frame takes long. The last has 1.

    They go column by column through bands, as attention costs less for cells that lie together.
    """
    row, column = np.indices(shape)
    order = row // _BAND_CELLS * shape[1] + column + 1
    return np.asarray(order / order.max())


def _reduced(picture: Picture, size: tuple[int, int]) -> Picture:
    """Halving first keeps it from aliasing, in a tenth of the time that exact areas take."""
    while picture.shape[1] >= 2 * size[0] and len(picture) >= 2 * size[1]:
        picture = halved(picture)
    if picture.shape[1::-1] == size:
        return picture
    return np.asarray(cv2.resize(picture, size), np.uint8)
