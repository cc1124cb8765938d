"""Leaves, gravel and other fine patterns that the teacher takes for a distant crowd."""

import cv2
import numpy as np

from headcount_models.data import built_set
from headcount_models.data.harsh_effects import HarshEffects
from headcount_models.data.labels import Labels, read_rgb
from scripts.training_set import empty_scenes, sheets

PATCH_PX = 192
SHEET_PATCHES = 3
PHOTOS, DRAWN, PATCHES_OF_A_PARK = 700, 300, 8
KEPT = 810
MIN_PARK_PX, MAX_SIDE_PX = 900, 1280


def mined(job):
    rng, sources = job.rng, job.sources
    photos = [*empty_scenes.for_training(sources), *empty_scenes.photos(sources, "train")]
    real = [_busiest(read_rgb(path), rng) for path in rng.permutation(photos)[:PHOTOS]]
    real += [_busiest(park, rng) for park in _parks(job) for _ in range(PATCHES_OF_A_PARK)]
    drawn = [_fallen_leaves(real[index], rng) for index in rng.integers(len(real), size=DRAWN)]
    patches = [_stark(patch, rng) for patch in real + drawn]
    crowded = np.argsort([-job.teacher.peaks(patch).score.sum() for patch in patches])[:KEPT]
    tiles = ((patches[index], Labels.of_points([])) for index in rng.permutation(crowded))
    return [*sheets.packed(tiles, job.folder, PATCH_PX, SHEET_PATCHES)]


def _parks(job):
    """Yield the large CCTV stills, which are of parks, with the people painted out."""
    for each in built_set.read(job.folder.with_name("cctv"), "train"):
        if not each.held_out and len(picture := read_rgb(each.path)) >= MIN_PARK_PX:
            for left, top, width, height in each.labels.bodies.clip(0).astype(int):
                picture[max(0, top - 20) : top + height, left : left + width] = 114
            yield picture


def _busiest(picture, rng):
    """Cut out a square with much fine detail."""
    least = (PATCH_PX + 1) / min(picture.shape[:2])
    factor = max(least, rng.uniform(0.4, 1) * min(1, MAX_SIDE_PX / max(picture.shape)))
    picture = cv2.resize(picture, None, None, factor, factor, cv2.INTER_AREA)
    detail = np.sqrt(abs(cv2.Laplacian(picture[..., 1], cv2.CV_32F)))
    corners = rng.integers(np.subtract(detail.shape, PATCH_PX - 1), size=(6, 2))
    windows = [np.s_[top : top + PATCH_PX, left : left + PATCH_PX] for top, left in corners]
    return picture[max(windows, key=lambda window: detail[window].sum())].copy()


def _fallen_leaves(palette, rng):
    """Heap up small shapes that cast shadows, in the colours of a photo."""
    side, length = 2 * PATCH_PX, rng.uniform(4, 14)
    heap, roundness = cv2.resize(palette, (side, side)) // 2, rng.uniform(0.3, 1)
    count = int(rng.uniform(0.3, 1) * side**2 / length**2)
    lengths = (length * np.exp(rng.normal(0, 0.35, count))).clip(2)
    colours = rng.choice(palette.reshape(-1, 3), count) * rng.uniform(0.5, 1.5, (count, 1))
    places, angles = rng.integers(side, size=(count, 2)), rng.normal(0, rng.uniform(20, 90), count)
    shade = (rng.normal(0, 0.25, 2) * length).astype(int)
    for place, long, angle, colour in zip(places, lengths, angles, colours, strict=True):
        axes = int(long), max(1, int(long * roundness))
        cv2.ellipse(heap, place + shade, axes, angle, 0, 360, colour / 4, -1)
        cv2.ellipse(heap, place, axes, angle, 0, 360, colour, -1)
    return cv2.resize(heap, (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA)


def _stark(patch, rng):
    """Hard sunlight and cheap cameras both raise the contrast."""
    if rng.random() < 0.6:
        middle = patch.mean()
        patch = (middle + (patch - middle) * rng.uniform(1, 2.2)).clip(0, 255).astype(np.uint8)
    return HarshEffects.random(8, rng).apply(patch, rng) if rng.random() < 0.3 else patch
