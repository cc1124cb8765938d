"""Draws the key positions of Gaussian neighbourhood attention.

Positions are drawn here and enter the network as tensors, because random operators give
different numbers on every back end.
"""

from functools import lru_cache
from typing import Any, NamedTuple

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


# For each GNA, and each frame that it sees, the keys' offsets from their tiles, with their bias.
_Samples = list[tuple[list[Floats], Floats]]


def draw(config: GNANetConfig, grid: tuple[int, int], draws: int, rng: np.random.Generator) -> Draw:
    """Sample all three GNAs for an attention grid of (rows, columns)."""
    return _laid_out(_sample(config, grid, draws, rng), config.tile, grid)


@lru_cache(maxsize=8)
def inference_draw(config: GNANetConfig, grid: tuple[int, int]) -> Draw:
    """The draw that every back end uses, so that the same clip gives the same heads."""
    return draw(config, grid, config.draws, np.random.default_rng(0))


def cell_draw(config: GNANetConfig, chosen: NDArray[np.bool_], pitch: int) -> Draw:
    """Give `inference_draw` for the `chosen` cells alone, which are numbered in their own order.

    The keys number the cells of a whole frame, `pitch` to a row. The temporal ones are
    (tiles, groups, frames, keys).
    """
    whole, per_tile = _renumbered_draw(config, chosen.shape, pitch), config.tile**2
    tile, place = np.divmod(whole.restore[chosen.ravel()], per_tile)
    tiles, tile = np.unique(tile, return_inverse=True)
    queries = np.zeros((len(tiles), per_tile), np.int64)
    queries[tile, place] = np.arange(len(tile))
    tables: list[Any] = [table[tiles] for table in whole[2:]]
    return Draw(queries, tile * per_tile + place, *tables)


@lru_cache(maxsize=32)
def _renumbered_draw(config: GNANetConfig, grid: tuple[int, int], pitch: int) -> Draw:
    whole = inference_draw(config, grid)
    tiles, groups, _ = whole.temporal_keys.shape

    def renumbered(keys: Indices) -> Indices:
        _, row, column = np.unravel_index(keys, (CLIP_FRAMES, *grid))
        return row * pitch + column

    return whole._replace(
        scene_keys=renumbered(whole.scene_keys),
        target_keys=renumbered(whole.target_keys),
        temporal_keys=renumbered(whole.temporal_keys).reshape(tiles, groups, CLIP_FRAMES, -1),
    )


def _sample(
    config: GNANetConfig, grid: tuple[int, int], draws: int, rng: np.random.Generator
) -> _Samples:
    tile = config.tile
    middle = np.float32(tile - 1) / 2
    # A window is the same in every draw.
    focus = np.tile(
        np.array(config.focuses, np.float32), 1 if config.sampling == "local" else draws
    )
    centres = _corners(tile, grid).astype(np.float32) + middle
    queries = _lattice(np.arange(tile), np.arange(tile)).astype(np.float32) - middle
    request = Request(grid, centres, queries, focus[:, None], config.keys)
    samples = []
    for frames in (1, 1, CLIP_FRAMES):
        drawn = [NEIGHBOURHOODS[config.sampling](request, rng) for _ in range(frames)]
        bias = np.ascontiguousarray(np.concatenate([bias for _, bias in drawn], -1))
        samples.append(([offsets for offsets, _ in drawn], bias))
    return samples


def _laid_out(samples: _Samples, tile: int, grid: tuple[int, int]) -> Draw:
    """Turn each tile's samples into the numbers of cells."""
    rows, columns = grid
    corners, within = _corners(tile, grid), _lattice(np.arange(tile), np.arange(tile))
    row, column = _lattice(np.arange(rows), np.arange(columns)).T
    tile_of_cell = row // tile * -(-columns // tile) + column // tile
    restore = tile_of_cell * tile**2 + row % tile * tile + column % tile
    centres = corners.astype(np.float32)[:, None, None] + np.float32(tile - 1) / 2

    def keys_and_bias(offsets: list[Floats], bias: Floats) -> tuple[Indices, Floats]:
        keys = [
            _cell_numbers(np.rint(centres + each), grid) + frame * rows * columns
            for frame, each in enumerate(offsets)
        ]
        return np.concatenate(keys, -1), bias

    scene, target, temporal = (keys_and_bias(*each) for each in samples)
    return Draw(_cell_numbers(corners[:, None] + within, grid), restore, *scene, *target, *temporal)


def _corners(tile: int, grid: tuple[int, int]) -> Indices:
    return _lattice(np.arange(0, grid[0], tile), np.arange(0, grid[1], tile))


def _lattice(rows: Indices, columns: Indices) -> Indices:
    return np.stack(np.meshgrid(rows, columns, indexing="ij"), -1).reshape(-1, 2)


def _cell_numbers(positions: NDArray[np.number], grid: tuple[int, int]) -> Indices:
    """Number (row, column) pairs. Those outside the grid take the nearest cell."""
    inside = np.clip(positions, 0, np.subtract(grid, 1)).astype(np.int64)
    numbers: Indices = inside[..., 0] * grid[1] + inside[..., 1]
    return numbers
