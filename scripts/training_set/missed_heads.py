"""The heads that the teacher is unsure of, each with its body, packed closely.

A crop of a whole photo holds one or two heads, most of them easy. A crop of these sheets holds
several hard ones.
"""

from dataclasses import replace

import cv2
import numpy as np

from headcount_models.data import built_set
from headcount_models.data.labels import read_rgb
from headcount_models.data.warps import Warp
from scripts.training_set import sheets

# These sets must be built first.
SETS = ("poses", "photos", "cctv", "cctv", "weather", "overhead", "coco")
PATCH_PX = 176
SHEET_PATCHES = 5
HEAD_PX = (15, 34)
MAX_SCALE = 2.2
# The chance that a head is kept, by its score. With no peak at all, it may well be hidden.
SCORES, CHANCES = (0, 0.05, 0.7, 0.95), (0.6, 1, 1, 0.15)


def mined(job):
    tiles = []
    for name in SETS:
        for each in built_set.read(job.folder.with_name(name), "train"):
            if not each.held_out:
                tiles += _patches(job, read_rgb(each.path), each.labels)
    shuffled = (tiles[index] for index in job.rng.permutation(len(tiles)))
    return [*sheets.packed(shuffled, job.folder, PATCH_PX, SHEET_PATCHES)]


def _patches(job, picture, labels):
    for head in job.rng.permutation(len(labels.xy))[:4]:
        head_px = np.exp(job.rng.uniform(*np.log(HEAD_PX)))
        scale = head_px / labels.size[head]
        if scale > MAX_SCALE:
            continue
        place = job.rng.uniform((0.3, 0.15), (0.7, 0.4)) * PATCH_PX
        warp = Warp(scale * np.eye(2), labels.xy[head] + (PATCH_PX / 2 - place) / scale, PATCH_PX)
        reduction = max(1, round(1 / scale))
        small = cv2.resize(picture, None, None, 1 / reduction, 1 / reduction, cv2.INTER_AREA)
        patch = warp.picture(small, reduction)
        peaks = job.teacher.peaks(patch, SCORES[1])
        near = np.linalg.norm(peaks.xy - place, axis=1) < 0.6 * head_px
        if job.rng.random() < np.interp(peaks.score[near].max(initial=0), SCORES, CHANCES):
            yield patch, replace(warp.labels(labels, sheets.size_of(picture)), approximate=True)
