"""Makes training crops of several pictures: mosaics, and scenes with reflections or screens."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from headcount_models.data.crops import Crop, Picture, random_crop
from headcount_models.data.labels import LabelledPicture, Labels

TILES = 4
# These leave room for the body, by which a far person is known.
_HEAD_SIZES_PX = (3.5, 10.0, 32.0)
_REFLECTANCE = 0.1, 0.36
_MAX_WALL_BLUR_PX = 14.0
_FLOOR_SHARE = 0.35
# A screen's width as a share of the crop, its height as a share of that, and its rim.
_SCREEN_WIDTHS, _SCREEN_SHAPES, _RIM_SHARES = (0.35, 0.9), (0.53, 0.8), (0.012, 0.04)
_SCREEN_SKEW = 0.04
_WINDOW_SHARE = 0.3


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
        ignore = labels.ignore.clip(0, half) + np.tile(corner, 2)
        xy, feet = labels.xy[inside] + corner, labels.feet_or_nan[inside] + corner
        parts.append((xy, labels.size[inside], ignore, feet))
    xy, size, ignore, feet = map(np.concatenate, zip(*parts, strict=True))
    approximate = any(each.labels.approximate for each in pictures)
    return Crop(centre, Labels(xy, size, ignore, approximate, feet=feet), None)


def with_reflection(crop: Crop, reflected: Picture, rng: np.random.Generator) -> Crop:
    """Lay a picture faintly over the crop, as glass or a polished floor does. It adds no heads."""
    share, behind, labels = rng.uniform(*_REFLECTANCE), crop.centre, crop.labels
    # A reflection is clearest, and most like a person, on a plain floor or wall.
    if rng.random() < _FLOOR_SHARE:
        colours = cv2.resize(behind, (2, 2), interpolation=cv2.INTER_AREA)
        behind = np.asarray(cv2.resize(colours, behind.shape[1::-1]))
        reflected, labels = reflected[::-1], Labels.of_points([])
    elif not len(labels.xy) + len(labels.ignore) and rng.random() < 0.7:
        behind = np.asarray(cv2.GaussianBlur(behind, (0, 0), rng.uniform(2, _MAX_WALL_BLUR_PX)))
    blended = cv2.addWeighted(reflected, share, behind, 1 - share, 0)
    return Crop(np.asarray(blended, np.uint8), labels, None)


def with_screen(crop: Crop, shown: Picture, rng: np.random.Generator) -> Crop:
    """Hang a screen in the crop. It hides the heads behind it, and those that it shows are none.

    Now and then only its rim is drawn, as a window's frame, so that a rim alone hides nobody.
    """
    side, labels = len(crop.centre), crop.labels
    extent = side * rng.uniform(*_SCREEN_WIDTHS) * np.array([1, rng.uniform(*_SCREEN_SHAPES)])
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = rng.uniform(0, side - extent) + extent * square
    corners += rng.normal(0, rng.uniform(0, _SCREEN_SKEW), (4, 2)) * extent
    centre, rim = crop.centre.copy(), corners.round().astype(np.int32)
    if rng.random() > _WINDOW_SHARE:
        size = extent.astype(int)
        top = shown[: size[1] * len(shown) // size[0]]
        face = cv2.resize(top, size, interpolation=cv2.INTER_AREA)
        onto = cv2.getPerspectiveTransform(*np.array([size * square, corners], np.float32))
        cv2.warpPerspective(face, onto, (side, side), centre, borderMode=cv2.BORDER_TRANSPARENT)
        seen = np.array([cv2.pointPolygonTest(rim, xy, False) < 0 for xy in labels.xy], bool)
        feet = labels.feet_or_nan[seen]
        labels = replace(labels, xy=labels.xy[seen], size=labels.size[seen], feet=feet)
    thickness = max(2, round(extent[0] * rng.uniform(*_RIM_SHARES)))
    cv2.polylines(centre, [rim], True, [rng.uniform(0, 50)] * 3, thickness, cv2.LINE_AA)
    return Crop(centre, labels, None)
