"""Draws the key positions of Gaussian neighbourhood attention.

Positions are drawn here and enter the network as tensors, because random operators give
different numbers on every back end.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import CLIP_FRAMES, GNANetConfig

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]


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

    middle = (tile - 1) / 2
    query_offsets = (within - middle).astype(np.float32)
    focus = np.tile(np.array(config.focuses, np.float32), draws)[:, None]
    # A tile's keys must cover the neighbourhoods of all its queries, so they spread wider.
    spread = np.sqrt(focus**2 + query_offsets.var())

    def keys_and_bias(frames: int) -> tuple[Indices, Floats]:
        shape = (len(corners), len(focus), frames * config.keys, 2)
        offsets = rng.standard_normal(shape, dtype=np.float32) * spread[..., None]
        cells = _cell_numbers(np.rint(corners[:, None, None] + middle + offsets), grid)
        frame_starts = np.repeat(np.arange(frames), config.keys) * rows * columns
        # Importance weights, log N(key; query, focus²) - log N(key; tile centre, spread²), less
        # the terms that are constant under a softmax. With tile 1 they vanish.
        towards_query = np.einsum("qd,tgkd->tqgk", query_offsets, offsets, optimize=True) / focus**2
        narrowing = (offsets**2).sum(-1) * (0.5 / focus**2 - 0.5 / spread**2)
        bias = np.ascontiguousarray(towards_query - narrowing[:, None], dtype=np.float32)
        return cells + frame_starts, bias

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
