"""Reads a MOTChallenge sequence, and guesses from each body box where its head is."""

from configparser import ConfigParser
from pathlib import Path

import numpy as np

from headcount_models.data.head_sets import reading
from headcount_models.data.labels import Floats, LabelledPicture, Labels

_CLIP_INTERVAL_S = 0.2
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
        info = ConfigParser()
        info.read_string((root / "seqinfo.ini").read_text())
        step = max(1, round(float(info["Sequence"]["frameRate"]) * _CLIP_INTERVAL_S))
    with reading(root / "gt" / "gt.txt"):
        rows = np.loadtxt(root / "gt" / "gt.txt", delimiter=",", ndmin=2, usecols=range(9))
    images = {int(path.stem): path for path in sorted(root.glob("img1/[0-9]*.jpg"))}
    return [
        LabelledPicture(
            image,
            _heads_of_bodies(rows[rows[:, 0] == frame]),
            (images.get(frame - step, image), images.get(frame + step, image)),
        )
        for frame, image in images.items()
    ]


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
    return Labels(xy[seen], _HEAD_SIZE * height[seen], head_regions[~seen], approximate=True)
