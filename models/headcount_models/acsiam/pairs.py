"""Makes pairs of patches that show one target twice."""

from collections.abc import Sequence

import cv2
import numpy as np

from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.acsiam.targets import TRAINING_CELLS, Target
from headcount_models.data.camera_effects import CameraEffects
from headcount_models.patches import Picture

_MAX_FRAMES_APART = 10


def random_pair(
    targets: Sequence[Target], config: ACSiamConfig, rng: np.random.Generator
) -> tuple[Picture, Picture]:
    """Give a target's patch, and a larger one to search, with the target in its centre."""
    lengths = np.array([len(each.patches) for each in targets])
    target = targets[rng.choice(len(targets), p=lengths / lengths.sum())]
    first = int(rng.integers(len(target.patches)))
    near = target.patches[max(0, first - _MAX_FRAMES_APART) : first + _MAX_FRAMES_APART + 1]
    later = near[rng.integers(len(near))]
    if rng.random() < (0.7 if len(target.patches) == 1 else 0.15):
        elsewhere = targets[int(rng.integers(len(targets)))].patches[0]
        later = _before(later, target.sides, np.roll(elsewhere, len(elsewhere) // 3, 1))

    patch = _warped(target.patches[first], config.target_px, 0.5, rng)
    search = _spoilt(_warped(later, config.search_px(TRAINING_CELLS), 1.0, rng), rng)
    colours = np.full((3, 3), 1 / 3) if rng.random() < 0.2 else np.eye(3)[rng.permutation(3)]
    patch, search = (np.asarray(cv2.transform(each, colours), np.uint8) for each in (patch, search))
    step = rng.choice((1, -1))
    return patch[:, ::step], search[:, ::step]


def _before(patch: Picture, sides: tuple[float, float], background: Picture) -> Picture:
    """Put the target on another background, or a still could be matched by its surroundings."""
    mask, middle = np.zeros(patch.shape[:2], np.float32), len(patch) / 2
    cv2.ellipse(mask, ((middle, middle), (1.15 * sides[0], 1.15 * sides[1]), 0), (1,), -1)
    soft = cv2.blur(mask, (5, 5))
    return np.asarray(cv2.blendLinear(patch, background, soft, 1 - soft), np.uint8)


def _warped(patch: Picture, side: int, strength: float, rng: np.random.Generator) -> Picture:
    change = np.eye(2) + strength * (rng.normal(0, 0.06, (2, 2)) + rng.normal(0, 0.05) * np.eye(2))
    shift = (side - 1) / 2 - change @ np.full(2, (len(patch) - 1) / 2)
    warp = np.column_stack([change, shift])
    warped = cv2.warpAffine(patch, warp, (side, side), borderMode=cv2.BORDER_REFLECT)
    return np.array(warped, np.uint8)


def _spoilt(search: Picture, rng: np.random.Generator) -> Picture:
    side = len(search)
    if rng.random() < 0.25:
        rows, columns = rng.integers(side // 10, side // 4, 2)
        top, left = rng.integers(side // 4, side // 2 + side // 10, 2)
        search[top : top + rows, left : left + columns] = search[:rows, :columns]
    if rng.random() < 0.15:
        smear = rng.permutation([1, 2 * int(rng.integers(1, 4)) + 1]).tolist()
        search = np.asarray(cv2.blur(search, smear), np.uint8)
    return CameraEffects.random(rng).apply(search, rng) if rng.random() < 0.4 else search
