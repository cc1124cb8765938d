"""Reads a MOTChallenge sequence, and guesses from each body box where its head is."""

import configparser
from collections import defaultdict
from pathlib import Path

import numpy as np

from headcount_models.data.labels import Floats, LabelledPicture, Labels
from headcount_models.data.reading import lines, numbers, read_text, reading
from headcount_models.data.video_sets import in_clips
from headcount_models.gnanet.config import CLIP_INTERVAL_S

_PEDESTRIAN, _NO_CLASS = 1, -1
# On a vehicle, sitting, a dummy or poster, a reflection, a crowd.
_PERSON_LIKE = (2, 7, 8, 12, 13)
_MIN_VISIBILITY = 0.25
# Both in body heights.
_HEAD_SIZE = 0.135
_HEAD_BELOW_TOP = 0.08


def read_sequence(root: Path) -> list[LabelledPicture]:
    """Read the frames present in `img1`, each with those 0.2 s before and after it."""
    with reading(root / "seqinfo.ini"):
        info = configparser.ConfigParser(interpolation=None)
        info.read_string(read_text(root / "seqinfo.ini"))
        (rate,) = numbers([info["Sequence"]["frameRate"]])
    labelled, nobody = read_bodies(root / "gt" / "gt.txt"), _heads_of_bodies(np.zeros((0, 9)))
    images = sorted(path for path in root.glob("img1/*.jpg") if path.stem.isdecimal())
    frames = [(image, labelled.get(int(image.stem), nobody)) for image in images]
    return in_clips(frames, max(1, round(rate * CLIP_INTERVAL_S)))


def read_bodies(path: Path) -> dict[int, Labels]:
    """Read a file of body boxes, by frame from 1."""
    frames = defaultdict(list)
    for number, line in lines(path):
        with reading(path, number):
            row = numbers(line.split(","))
            if len(row) < 7 or row[0] < 1:
                raise ValueError("expected frame (from 1), id, left, top, width, height and flag")
        # Nine columns end in a class and a visibility; ten, in a place on the ground.
        frames[int(row[0])].append(row if len(row) == 9 else [*row[:7], _NO_CLASS, 1])
    return {frame: _heads_of_bodies(np.array(rows)) for frame, rows in sorted(frames.items())}


def _heads_of_bodies(rows: Floats) -> Labels:
    rows = rows[np.isin(rows[:, 7], (_PEDESTRIAN, _NO_CLASS, *_PERSON_LIKE))]
    left, top, width, height, flag, kind, visibility = rows[:, 2:9].T
    right, bottom = left + width, top + height
    x, y = left + width / 2, top + _HEAD_BELOW_TOP * height

    # Of two people, the one whose feet are lower in the picture is in front.
    inside = (abs(x[:, None] - x) < 0.4 * width) & (y[:, None] > top) & (y[:, None] < bottom)
    hidden = (inside & (bottom > bottom[:, None])).any(1)
    hidden |= (kind != _NO_CLASS) & (visibility < _MIN_VISIBILITY)
    walking = (flag > 0) & ~np.isin(kind, _PERSON_LIKE)
    seen = walking & ~hidden

    head_regions = np.stack([left, top - 0.05 * height, right, top + 0.25 * height], 1)
    head_regions[~walking, 3] = (top + 0.6 * height)[~walking]
    xy = np.stack([x, y], 1)
    size, bodies = _HEAD_SIZE * height[seen], rows[walking, 2:6]
    return Labels(xy[seen], size, head_regions[~seen], approximate=True, bodies=bodies)
