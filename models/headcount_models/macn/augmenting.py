"""Training crops at a picture's own scale (section 3.2)."""

import numpy as np
from numpy.typing import NDArray

from headcount_models.data.crops import Crop
from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from headcount_models.gnanet.inputs import pad
from headcount_models.macn.config import TILE_PX
from headcount_models.patches import Picture

_LUMA = (0.299, 0.587, 0.114)


def paper_crop(picture: LabelledPicture, rng: np.random.Generator) -> Crop:
    """Cut a tile out of one of nine overlapping quarters. A small quarter grows to hold it."""
    pixels = read_rgb(picture.path)
    size = np.array(pixels.shape[1::-1])
    quarter = np.maximum(size // 2, TILE_PX)
    corner = rng.integers(3, size=2) * (size - quarter).clip(0) // 2
    return _cut(pixels, picture.labels, corner + rng.integers(quarter - TILE_PX + 1), rng)


def even_crop(picture: LabelledPicture, rng: np.random.Generator) -> Crop:
    """Cut a tile as often from the edges, where far crowds stand, as from the middle."""
    pixels = read_rgb(picture.path)
    size = np.array(pixels.shape[1::-1])
    corner = (rng.integers(size) - TILE_PX // 2).clip(0, (size - TILE_PX).clip(0))
    return _cut(pixels, picture.labels, corner, rng)


def _cut(
    pixels: Picture, labels: Labels, corner: NDArray[np.int64], rng: np.random.Generator
) -> Crop:
    left, top = corner
    tile = pad(pixels[top : top + TILE_PX, left : left + TILE_PX], (TILE_PX, TILE_PX))
    xy, ignore = labels.xy - corner, labels.ignore - np.tile(corner, 2)
    if rng.random() < 0.5:
        tile, xy = tile[:, ::-1], xy * (-1, 1) + (TILE_PX, 0)
        ignore = ignore[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (TILE_PX, 0, TILE_PX, 0)
    return Crop(_recoloured(tile, rng), Labels(xy, labels.size, ignore), None)


def _recoloured(tile: Picture, rng: np.random.Generator) -> Picture:
    pixels = tile.astype(float)
    if rng.random() < 0.3:
        pixels = 255 * (pixels / 255) ** rng.uniform(0.5, 1.5)
    if rng.random() < 0.1:
        pixels = (pixels @ _LUMA)[..., None].repeat(3, 2)
    if rng.random() < 0.25:
        pixels = pixels[..., rng.permutation(3)]
    if rng.random() < 0.25:
        pixels = pixels + rng.normal(0, 5, pixels.shape)
    return np.ascontiguousarray(pixels.round().clip(0, 255), np.uint8)
