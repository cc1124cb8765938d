"""Sets without people: whole scenes, and the things in them that the teacher takes for heads."""

import cv2
import numpy as np

from headcount_models.data.harsh_effects import HarshEffects
from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from scripts.training_set import empty_scenes, sheets

PATCH_PX = 144
SHEET_PATCHES = 4
MAX_PATCHES = 4
MIN_SCORE = 0.2
SIDES_PX = (256, 352, 480, 640)
HARSH_SHARE = 0.25
TURNED_SHARE = 0.1
VALIDATION_PICTURES = 60
NOBODY = Labels.of_points([])


def scenes(job):
    kinds = (empty_scenes.cctv, empty_scenes.things_and_animals, empty_scenes.rooms)
    held_out = [
        path
        for kind in (*kinds, empty_scenes.photos)
        for path in kind(job.sources, "validation")[:VALIDATION_PICTURES]
    ]
    return [LabelledPicture(path, NOBODY) for path in _paths(job)] + [
        LabelledPicture(path, NOBODY, held_out=True) for path in held_out
    ]


def mined(job):
    found = []
    for path in _paths(job):
        found += _patches(job.teacher, _view(read_rgb(path), job.rng))
    tiles = ((found[index], NOBODY) for index in job.rng.permutation(len(found)))
    return [*sheets.packed(tiles, job.folder, PATCH_PX, SHEET_PATCHES)]


def _paths(job):
    """The few CCTV stills are most like what cameras see, so they come four times."""
    return [
        *empty_scenes.for_training(job.sources),
        *3 * empty_scenes.cctv(job.sources, "train"),
        *empty_scenes.photos(job.sources, "train"),
    ]


def _view(picture, rng):
    factor = rng.choice(SIDES_PX) / max(picture.shape)
    picture = cv2.resize(picture, None, None, factor, factor, cv2.INTER_AREA)
    if rng.random() < TURNED_SHARE:
        picture = np.ascontiguousarray(np.rot90(picture, rng.integers(1, 4)))
    if rng.random() < HARSH_SHARE:
        picture = HarshEffects.random(16, rng).apply(picture, rng)
    return picture


def _patches(teacher, picture):
    """Yield the surroundings of the strongest false heads, and those of a sure one twice."""
    peaks, taken = teacher.peaks(picture, MIN_SCORE), []
    furthest = (sheets.size_of(picture) - PATCH_PX).clip(0)
    for xy, score in zip(peaks.xy, peaks.score, strict=True):
        if len(taken) < MAX_PATCHES and all(abs(xy - each).max() > PATCH_PX / 2 for each in taken):
            taken.append(xy)
            left, top = (xy - PATCH_PX / 2).clip(0, furthest).astype(int)
            patch = picture[top : top + PATCH_PX, left : left + PATCH_PX]
            below, beside = np.subtract(PATCH_PX, patch.shape[:2])
            patch = cv2.copyMakeBorder(patch, 0, below, 0, beside, cv2.BORDER_REFLECT)
            yield from [patch] * (2 if score > 0.45 else 1)
