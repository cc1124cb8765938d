"""Sets without people: whole scenes, and the things in them that the teacher takes for heads."""

import cv2
import numpy as np

from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from scripts.training_set import empty_scenes, sheets

PATCH_PX = 144
SHEET_PATCHES = 4
MAX_PATCHES = 4
MIN_SCORE = 0.2
SIDES_PX = (224, 320, 448, 640)
ROOMS = 900
NOBODY = Labels.of_points([])


def scenes(job):
    paths = 3 * empty_scenes.cctv(job.sources, "train") + _photos(job)
    kinds = (empty_scenes.cctv, empty_scenes.things_and_animals, empty_scenes.rooms)
    held_out = [path for kind in kinds for path in kind(job.sources, "validation")[:24]]
    return [LabelledPicture(path, NOBODY) for path in paths] + [
        LabelledPicture(path, NOBODY, held_out=True) for path in held_out
    ]


def mined(job):
    found = []
    for path in 3 * empty_scenes.cctv(job.sources, "train") + _photos(job):
        picture = read_rgb(path)
        factor = job.rng.choice(SIDES_PX) / max(picture.shape)
        scaled = cv2.resize(picture, None, None, factor, factor, cv2.INTER_AREA)
        found += _patches(job.teacher, scaled)
    tiles = ((found[index], NOBODY) for index in job.rng.permutation(len(found)))
    return [*sheets.packed(tiles, job.folder, PATCH_PX, SHEET_PATCHES)]


def _photos(job):
    rooms = job.rng.permutation(empty_scenes.rooms(job.sources, "train"))[:ROOMS]
    things = empty_scenes.things_and_animals(job.sources, "train")
    return [*rooms, *things, *empty_scenes.others(job.sources)]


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
