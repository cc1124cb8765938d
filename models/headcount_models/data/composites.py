"""Makes training crops of several pictures: mosaics, and scenes with reflections in them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from headcount_models.data.crops import Crop, Picture, random_crop
from headcount_models.data.labels import LabelledPicture, Labels

TILES = 4
# These leave room for the body, by which a far person is known.
_HEAD_SIZES_PX = (4.5, 11.0, 32.0)
_REFLECTANCE = 0.1, 0.36


def mosaic(
    pictures: Sequence[LabelledPicture], side_px: int, rng: np.random.Generator, *, harsh: bool
) -> Crop:
    """Give each picture a still tile, as a scene with few people leaves most of a crop empty."""
    half, centre, parts = side_px // 2, np.empty((side_px, side_px, 3), np.uint8), []
    for picture, (x, y) in zip(pictures, np.ndindex(2, 2), strict=True):
        still = replace(picture, neighbours=None)
        tile = random_crop(still, half, rng, harsh=harsh, head_sizes_px=_HEAD_SIZES_PX)
        centre[y * half : (y + 1) * half, x * half : (x + 1) * half] = tile.centre
        labels, corner = tile.labels, np.multiply((x, y), half)
        inside = ((labels.xy >= 0) & (labels.xy < half)).all(1)
        feet = np.full_like(labels.xy, np.nan) if labels.feet is None else labels.feet
        ignore = labels.ignore.clip(0, half) + np.tile(corner, 2)
        parts.append(
            (labels.xy[inside] + corner, labels.size[inside], ignore, feet[inside] + corner)
        )
    xy, size, ignore, feet = map(np.concatenate, zip(*parts, strict=True))
    approximate = any(each.labels.approximate for each in pictures)
    return Crop(centre, Labels(xy, size, ignore, approximate, feet=feet), None)


def with_reflection(crop: Crop, reflected: Picture, rng: np.random.Generator) -> Crop:
    """Lay a picture faintly over the crop, as glass or a polished floor does. It adds no heads."""
    share, mirrored = rng.uniform(*_REFLECTANCE), reflected[:: rng.choice([1, 1, -1])]
    blended = cv2.addWeighted(mirrored, share, crop.centre, 1 - share, 0)
    return Crop(np.asarray(blended, np.uint8), crop.labels, None)
