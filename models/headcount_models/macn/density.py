"""A picture's density map, put together from tiles. Needs no torch."""

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.inputs import pad
from headcount_models.macn.config import TILE_PX
from headcount_models.patches import Embed, Picture

_TILES_AT_ONCE = 4


def density_map(embed: Embed, picture: Picture) -> NDArray[np.float32]:
    """Give the people in each cell. The last row and column may reach past the picture."""
    height, width = picture.shape[:2]
    rows, columns = -(-height // TILE_PX), -(-width // TILE_PX)
    padded = pad(picture, (columns * TILE_PX, rows * TILE_PX))
    grid = padded.reshape(rows, TILE_PX, columns, TILE_PX, 3).swapaxes(1, 2)
    tiles = grid.reshape(-1, TILE_PX, TILE_PX, 3)
    starts = range(0, len(tiles), _TILES_AT_ONCE)
    maps = np.concatenate([embed(tiles[start : start + _TILES_AT_ONCE]) for start in starts])
    cells = maps.shape[1]
    whole = maps.reshape(rows, columns, cells, cells).swapaxes(1, 2).reshape(rows * cells, -1)
    return whole[: -(-height * cells // TILE_PX), : -(-width * cells // TILE_PX)]
