"""Draws the key positions of Gaussian neighbourhood attention.

Positions are drawn here and enter the network as tensors, because random operators give
different numbers on every back end.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import CLIP_FRAMES, GNANetConfig
from headcount_models.gnanet.neighbourhoods import NEIGHBOURHOODS, Floats, Request

Indices = NDArray[np.int64]


class Draw(NamedTuple):
    """Sample positions for the three GNAs. Cells are numbered row by row, frame after frame.

    `queries` is (tiles, tile²): each tile's cells. `restore` is (cells,): each cell's place in
    the flattened `queries`. Each `*_keys` is (tiles, groups, keys) and each `*_bias` is
    (tiles, tile², groups, keys), where a group is one focus of one draw and has its own softmax.
    """

    queries: Indices
    restore: Indices
    scene_keys: Indices
    scene_bias: Floats
    target_keys: Indices
    target_bias: Floats
    temporal_keys: Indices
    temporal_bias: Floats


def draw(config: GNANetConfig, grid: tuple[int, int], draws: int, rng: np.random.Generator) -> Draw:
    """Sample all three GNAs for an attention grid of (rows, columns)."""
    rows, columns = grid
    tile = config.tile
    corners = _lattice(np.arange(0, rows, tile), np.arange(0, columns, tile))
    within = _lattice(np.arange(tile), np.arange(tile))
    row, column = _lattice(np.arange(rows), np.arange(columns)).T
    tile_of_cell = row // tile * -(-columns // tile) + column // tile
    restore = tile_of_cell * tile**2 + row % tile * tile + column % tile

    middle = np.float32(tile - 1) / 2
    # A window is the same in every draw.
    focus = np.tile(
        np.array(config.focuses, np.float32), 1 if config.sampling == "local" else draws
    )
    centres, queries = corners.astype(np.float32) + middle, within.astype(np.float32) - middle
    request = Request(grid, centres, queries, focus[:, None], config.keys)

    def keys_and_bias(frames: int) -> tuple[Indices, Floats]:
        keys, biases = [], []
        for frame in range(frames):
            offsets, bias = NEIGHBOURHOODS[config.sampling](request, rng)
            cells = _cell_numbers(np.rint(centres[:, None, None] + offsets), grid)
            keys.append(cells + frame * rows * columns)
            biases.append(bias)
        return np.concatenate(keys, -1), np.ascontiguousarray(np.concatenate(biases, -1))

    return Draw(
        _cell_numbers(corners[:, None] + within, grid),
        restore,
        *keys_and_bias(1),
        *keys_and_bias(1),
        *keys_and_bias(CLIP_FRAMES),
    )


@lru_cache(maxsize=8)
def inference_draw(config: GNANetConfig, grid: tuple[int, int]) -> Draw:
    """The draw that every back end uses, so that the same clip gives the same heads."""
    return draw(config, grid, config.draws, np.random.default_rng(0))


def _lattice(rows: Indices, columns: Indices) -> Indices:
    return np.stack(np.meshgrid(rows, columns, indexing="ij"), -1).reshape(-1, 2)


def _cell_numbers(positions: NDArray[np.number], grid: tuple[int, int]) -> Indices:
    """Number (row, column) pairs. Those outside the grid take the nearest cell."""
    inside = np.clip(positions, 0, np.subtract(grid, 1)).astype(np.int64)
    numbers: Indices = inside[..., 0] * grid[1] + inside[..., 1]
    return numbers
