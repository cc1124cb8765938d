"""Lays moving figures over a still background, and labels the clip that results."""

from typing import NamedTuple

import cv2
import numpy as np

from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from scripts.training_set import sheets

SIDE_PX = 320
# How much of a head may be covered for it to be labelled, and for it to be ignored.
CLEAR, HIDDEN = 0.5, 0.8
# A shadow is fainter than this.
OPAQUE = 0.7


class Figure(NamedTuple):
    """One person or thing in one frame. A thing has no `head`, which is x, y, size and the feet.

    `layer` is the whole frame in RGBA, with alpha from 0 to 1 and the colours multiplied by it.
    """

    layer: np.ndarray
    head: np.ndarray | None


def patch_of(path, rng, least=0.4):
    """Cut a random square from a picture, at the size of a frame."""
    picture = read_rgb(path)
    side = round(min(picture.shape[:2]) * rng.uniform(least, 1))
    top, left = (rng.integers(each - side + 1) for each in picture.shape[:2])
    square = picture[top : top + side, left : left + side]
    return cv2.resize(square, (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)


def clip(folder, name, background, frames):
    """`frames` lists the figures, furthest first, of the centre frame and any neighbours."""
    paths = [
        sheets.saved(folder, f"{name}-{index}", composed(background, figures))
        for index, figures in enumerate(frames)
    ]
    return LabelledPicture(paths[0], _labels(frames[0]), tuple(paths[1:]) or None)


def composed(background, figures):
    picture = background
    for figure in figures:
        picture = picture * (1 - figure.layer[..., 3:]) + figure.layer[..., :3]
    return picture.clip(0, 255).astype(np.uint8)


def _labels(figures):
    heads, ignore, cover = [], [], np.zeros((SIDE_PX,) * 2, np.float32)
    for layer, head in reversed(figures):
        if head is not None:
            box = np.r_[head[:2] - head[2] / 2, head[:2] + head[2] / 2]
            left, top, right, bottom = box.clip(0, SIDE_PX).round().astype(int)
            covered = cover[top:bottom, left:right]
            inside = ((head[:2] > 0) & (head[:2] < SIDE_PX)).all()
            if covered.size and inside and covered.mean() < CLEAR:
                heads.append(head)
            elif covered.size and covered.mean() < HIDDEN:
                ignore.append(box)
        cover = np.maximum(cover, layer[..., 3] > OPAQUE)
    rows = np.reshape(heads, (-1, 5))
    return Labels(rows[:, :2], rows[:, 2], np.reshape(ignore, (-1, 4)), feet=rows[:, 3:])
