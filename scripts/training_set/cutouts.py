"""Clips of cut-out people who walk, run or stand in empty scenes, among things that move too."""

import cv2
import numpy as np
from scipy.io import loadmat

from headcount_models.data.labels import read_rgb
from headcount_models.gnanet.config import CLIP_INTERVAL_S
from scripts.training_set import empty_scenes, staging
from scripts.training_set.staging import SIDE_PX, Figure

CLIPS = 700
HEIGHT_PX = 320
# Both in body heights.
HEAD_SIZE, HEAD_BELOW_TOP = 0.135, 0.07
BODY_M = 1.7
MAX_SPEED_M_S = 4.0


def people(sources):
    """Give each person as RGBA bytes, `HEIGHT_PX` tall."""
    found = []
    for path in sorted((sources / "clothing-co-parsing/annotations/pixel-level").glob("*.mat"))[
        ::2
    ]:
        picture = read_rgb(sources / "clothing-co-parsing" / "photos" / f"{path.stem}.jpg")
        found.append(_cut(picture, loadmat(path)["groundtruth"] > 0))
    for path in sorted((sources / "PennFudanPed" / "PNGImages").glob("*.png")):
        masks = cv2.imread(path.parents[1] / "PedMasks" / f"{path.stem}_mask.png", 0)
        picture = read_rgb(path)
        found += [_cut(picture, masks == number) for number in np.unique(masks)[1:]]
    # A thin outline is someone half hidden, and one with a broad top has lost its head.
    return [each for each in found if 25 < (each[..., 3] > 0).sum(1)[20] < 50 < each.shape[1]]


def _cut(picture, mask):
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    whole = np.dstack([picture, mask * np.uint8(255)])[top : top + height, left : left + width]
    size = max(1, width * HEIGHT_PX // height), HEIGHT_PX
    return cv2.resize(whole, size, interpolation=cv2.INTER_AREA)


def walking(job):
    cast, scenes, rng = people(job.sources), empty_scenes.for_training(job.sources), job.rng
    scenes += 6 * empty_scenes.cctv(job.sources, "train")
    clips = []
    for name in range(CLIPS):
        tallest = np.exp(rng.uniform(np.log(60), np.log(420)))
        count = rng.integers(2, max(4, 900 // tallest))
        paths = [_path(cast[rng.integers(len(cast))], tallest, True, rng) for _ in range(count)]
        paths += [_path(_thing(scenes, rng), tallest / 2, False, rng) for _ in range(2)]
        paths.sort(key=lambda path: path[0])
        frames = [[figures[index] for _, figures in paths] for index in range(3)]
        clips.append(
            staging.clip(job.folder, name, staging.patch_of(rng.choice(scenes), rng), frames)
        )
    return clips


def _thing(scenes, rng):
    """A blob from another scene, so that neither a pasted edge nor motion gives a head away."""
    mask = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(rng.integers(0, SIDE_PX, (12, 2), np.int32)), 1)
    return _cut(staging.patch_of(rng.choice(scenes), rng).astype(np.uint8), mask > 0)


def _path(cutout, tallest, is_person, rng):
    """Give how near the figure is, and the figure in the centre frame, before and after."""
    nearness = rng.uniform(0.05, 1)
    height = tallest * (0.6 + 0.4 * nearness) * rng.uniform(0.9, 1.1)
    crown = np.array([rng.uniform(0, SIDE_PX), nearness * (SIDE_PX - min(height, 200) / 2)])
    speed = rng.choice(
        [0, rng.uniform(0.5, 1.8), rng.uniform(1.8, MAX_SPEED_M_S)], p=[0.25, 0.5, 0.25]
    )
    heading = rng.uniform(0, 2 * np.pi)
    step = (
        speed * CLIP_INTERVAL_S / BODY_M * height * np.array([np.cos(heading), np.sin(heading) / 2])
    )
    # From higher up, a body looks shorter beneath its head.
    squat = rng.uniform(0.8, 1)
    size = max(2, round(cutout.shape[1] * height / HEIGHT_PX)), round(height * squat)
    small = cv2.resize(cutout, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    alpha = small[..., 3:] / 255
    small = np.dstack([small[..., :3] * alpha * rng.uniform(0.5, 1.1), alpha])
    rows = alpha[..., 0]
    head_x, foot_x = (
        np.average(np.arange(size[0]) + 0.5, weights=part.sum(0) + 1e-6)
        for part in (rows[: size[1] // 9], rows[-size[1] // 9 :])
    )
    figures = []
    for time in (0, -1, 1):
        corner = crown + time * step - (head_x, 0)
        layer = cv2.warpAffine(small, np.column_stack([np.eye(2), corner]), (SIDE_PX,) * 2)
        head, foot = corner + np.array([(head_x, HEAD_BELOW_TOP * size[1]), (foot_x, size[1])])
        label = np.r_[head, HEAD_SIZE * height * squat**0.5, foot]
        figures.append(Figure(layer, label if is_person else None))
    return crown[1] + size[1], figures
