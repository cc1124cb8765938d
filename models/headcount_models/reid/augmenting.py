"""Varies a body crop for training."""

import cv2
import numpy as np

from headcount_models.data.camera_effects import CameraEffects
from headcount_models.patches import Picture, resized


def vary(crop: Picture, rng: np.random.Generator) -> Picture:
    """Turn and erase as the paper does. A box guessed from a head is also off in place and size."""
    height, width = crop.shape[:2]
    zoom = np.exp(rng.normal(0, 0.06))
    warp = np.asarray(
        cv2.getRotationMatrix2D((width / 2, height / 4), rng.normal(0, 2), zoom), float
    )
    warp[:, 2] += rng.normal(0, (0.05 * width, 0.02 * height))
    moved = cv2.warpAffine(crop, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
    varied = np.array(moved[:, :: rng.choice((1, -1))], np.uint8)
    if rng.random() < 0.15:
        far = rng.uniform(0.4, 0.8)
        varied = resized(resized(varied, (int(far * width), int(far * height))), (width, height))
    if rng.random() < 0.1:
        varied = CameraEffects.random(rng).apply(varied, rng)
    else:
        varied = np.asarray(cv2.convertScaleAbs(varied, alpha=rng.uniform(0.85, 1.15)), np.uint8)
    if rng.random() < 0.3:
        rows, columns = (int(side * rng.uniform(0.15, 0.55)) for side in (height, width))
        top, left = rng.integers(height - rows), rng.integers(width - columns)
        varied[top : top + rows, left : left + columns] = rng.integers(40, 200, 3)
    return varied
