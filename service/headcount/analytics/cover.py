"""Finds where a head may be although the detector saw none, so that blurring can cover it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

Cells = NDArray[np.bool_]

# A head's patch reaches this many of its sizes from its centre.
_REACH_SIZES = 0.9
_MAX_CELLS, _MIN_CELL_PX = 192, 4
# A cell's mean colour must move by more than this, which sensor noise does not do.
_MAX_LEVELS = 12
_HEAD_KEPT_S = 5.0
# What has kept still for this long is taken for a part of the scene.
_SETTLES_S = 60.0
# The scene follows slow changes, such as those of daylight, within about this time.
_DRIFT_S = 10.0
# Closing fills the plain inside of what moves. The margin takes in a hat of the wall's colour.
_CLOSING, _MARGIN = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (n, n)) for n in (11, 7))


class Cover:
    """Keeps one source's empty scene as a grid of colours, and where its heads lately were."""

    def __init__(self) -> None:
        self._scene = self._previous = np.zeros((0, 0, 3), np.float32)
        self._moved_s: NDArray[np.float64] = np.zeros((0, 0))
        self._head_s: NDArray[np.float64] = np.zeros((0, 0))
        self._pts_s = 0.0

    def update(self, picture: Picture, following: Picture, heads: Heads, pts_s: float) -> Cells:
        """Give a grid over `picture`, true where something moves, is new, or lately was a head."""
        now = _grid(picture)
        if now.shape != self._scene.shape or pts_s < self._pts_s:
            self._start(now, pts_s)
        moving = _differ(now, self._previous) | _differ(now, _grid(following))
        self._moved_s[moving] = pts_s
        settled = pts_s - self._moved_s >= _SETTLES_S
        self._scene[settled] = now[settled]
        new = _differ(now, self._scene)
        self._scene[~new] += (now - self._scene)[~new] * min((pts_s - self._pts_s) / _DRIFT_S, 1)
        self._previous, self._pts_s = now, pts_s

        closed = cv2.morphologyEx((moving | new).astype(np.uint8), cv2.MORPH_CLOSE, _CLOSING)
        cover: Cells = (cv2.dilate(closed, _MARGIN) > 0) | (pts_s - self._head_s <= _HEAD_KEPT_S)
        scale = now.shape[1] / picture.shape[1]
        for left, top, right, bottom in head_boxes(heads.xy * scale, heads.size * scale):
            self._head_s[top:bottom, left:right] = pts_s
        return cover

    def _start(self, grid: NDArray[np.float32], pts_s: float) -> None:
        self._scene, self._previous, self._pts_s = grid.copy(), grid, pts_s
        self._moved_s = np.full(grid.shape[:2], pts_s, float)
        self._head_s = np.full(grid.shape[:2], -np.inf)


def head_boxes(xy: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.int_]:
    """Give each head's patch as (left, top, right, bottom)."""
    reach = _REACH_SIZES * sizes[:, None]
    return np.hstack([np.floor(xy - reach), np.ceil(xy + reach)]).clip(0).astype(int)


def _grid(picture: Picture) -> NDArray[np.float32]:
    cell_px = max(_MIN_CELL_PX, max(picture.shape) / _MAX_CELLS)
    size = [max(1, round(side / cell_px)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _differ(one: NDArray[np.float32], other: NDArray[np.float32]) -> Cells:
    return np.asarray(np.abs(one - other).max(2) > _MAX_LEVELS)
