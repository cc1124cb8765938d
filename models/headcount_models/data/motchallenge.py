"""Reads a MOTChallenge sequence, and guesses from each body box where its head is."""

import configparser
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from headcount_models.data import table
from headcount_models.data.labels import Floats, LabelledPicture, Labels
from headcount_models.data.reading import lines, numbers, read_text, reading
from headcount_models.data.video_sets import in_clips
from headcount_models.gnanet.config import CLIP_INTERVAL_S

_MIN_COLUMNS = 7
_PEDESTRIAN, _NO_CLASS = 1, -1
# On a vehicle, sitting, a dummy or poster, a reflection, a crowd.
_PERSON_LIKE = (2, 7, 8, 12, 13)
_MIN_VISIBILITY = 0.25
_CLEAR_VISIBILITY = 0.6
# Both in body heights.
_HEAD_SIZE = 0.135
_HEAD_BELOW_TOP = 0.08


def is_sequence(root: Path) -> bool:
    return (root / "seqinfo.ini").is_file()


def read_sequence(root: Path) -> list[LabelledPicture]:
    """Read the frames present in `img1`, each with those 0.2 s before and after it."""
    step = _frames_in_interval(root)
    labelled, nobody = read_bodies(root / "gt" / "gt.txt"), _heads_of_bodies(np.zeros((0, 9)))
    return in_clips(
        [(image, labelled.get(int(image.stem), nobody)) for image in _images(root)], step
    )


def read_tracks(root: Path) -> list[tuple[Path, Floats]]:
    """Give frames 0.2 s apart, with id, left, top, width and height of those well in view."""
    step, frames = _frames_in_interval(root), read_rows(root / "gt" / "gt.txt")
    tracks = []
    for image in _images(root)[::step]:
        rows = frames.get(int(image.stem), np.zeros((0, 9)))
        clear = (rows[:, 7] == _NO_CLASS) | (rows[:, 8] >= _CLEAR_VISIBILITY)
        tracks.append((image, rows[is_walking(rows) & clear, 1:6]))
    return tracks


def read_bodies(path: Path) -> dict[int, Labels]:
    return {frame: _heads_of_bodies(rows) for frame, rows in read_rows(path).items()}


def separator_of(path: Path) -> str | None:
    """Give the separator by which a file's first line is a row of MOTChallenge, if there is one."""
    _, first = next(lines(path), (0, ""))
    # The comma comes last, as it may be a decimal one.
    wide = (each for each in ";\t|," if len(first.split(each)) >= _MIN_COLUMNS)
    return next(wide, None) if first.lstrip(' \t"')[:1].isdecimal() else None


def read_rows(path: Path) -> dict[int, Floats]:
    """Give (n, 9) rows by frame from 1: frame, id, the box, flag, class and visibility."""
    frames = defaultdict(list)
    with reading(path):
        rows = list(table.rows(read_text(path), separator_of(path) or ","))
    for number, cells in rows:
        with reading(path, number):
            while not cells[-1]:
                cells.pop()
            row = numbers(cell.replace(",", ".") for cell in cells)
            if len(row) < _MIN_COLUMNS or row[0] < 1:
                raise ValueError("expected frame (from 1), id, left, top, width, height and flag")
        # Nine columns end in a class and a visibility; ten, in a place on the ground.
        frames[int(row[0])].append(row if len(row) == 9 else [*row[:7], _NO_CLASS, 1])
    return {frame: np.array(rows) for frame, rows in sorted(frames.items())}


def is_walking(rows: Floats) -> NDArray[np.bool_]:
    walking: NDArray[np.bool_] = (rows[:, 6] > 0) & np.isin(rows[:, 7], (_PEDESTRIAN, _NO_CLASS))
    return walking


def _frames_in_interval(root: Path) -> int:
    with reading(root / "seqinfo.ini"):
        info = configparser.ConfigParser(interpolation=None)
        info.read_string(read_text(root / "seqinfo.ini"))
        (rate,) = numbers([info["Sequence"]["frameRate"]])
    return max(1, round(rate * CLIP_INTERVAL_S))


def _images(root: Path) -> list[Path]:
    return sorted(path for path in root.glob("img1/*.jpg") if path.stem.isdecimal())


def _heads_of_bodies(rows: Floats) -> Labels:
    rows = rows[np.isin(rows[:, 7], (_PEDESTRIAN, _NO_CLASS, *_PERSON_LIKE))]
    left, top, width, height, _, kind, visibility = rows[:, 2:9].T
    right, bottom = left + width, top + height
    x, y = left + width / 2, top + _HEAD_BELOW_TOP * height

    # Of two people, the one whose feet are lower in the picture is in front.
    inside = (abs(x[:, None] - x) < 0.4 * width) & (y[:, None] > top) & (y[:, None] < bottom)
    hidden = (inside & (bottom > bottom[:, None])).any(1)
    hidden |= (kind != _NO_CLASS) & (visibility < _MIN_VISIBILITY)
    walking = is_walking(rows)
    seen = walking & ~hidden

    head_regions = np.stack([left, top - 0.05 * height, right, top + 0.25 * height], 1)
    head_regions[~walking, 3] = (top + 0.6 * height)[~walking]
    xy = np.stack([x, y], 1)
    size, bodies = _HEAD_SIZE * height[seen], rows[walking, 2:6]
    feet = np.stack([x, bottom], 1)[seen]
    return Labels(xy[seen], size, head_regions[~seen], approximate=True, bodies=bodies, feet=feet)
