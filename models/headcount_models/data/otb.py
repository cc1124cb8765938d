"""Reads sequences of the Object Tracking Benchmark: one target, boxed in every frame."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcount_models.data.labels import Floats, number_order, pictures_in
from headcount_models.data.reading import lines, numbers, reading
from headcount_models.errors import HeadcountError

_LABELS = "groundtruth_rect*.txt"
# The one sequence whose labels do not start at its first picture.
_FIRST_FRAMES = {"david": 300}


class TargetSequence(NamedTuple):
    """`boxes` is (frames, 4): left, top, width and height, with the first pixel at 0."""

    name: str
    frames: list[Path]
    boxes: Floats


def label_files(root: Path) -> list[Path]:
    """Find the labels of one sequence, or of a folder of sequences."""
    return sorted([*root.glob(_LABELS), *root.glob(f"*/{_LABELS}")])


def read_otb(root: Path) -> list[TargetSequence]:
    # Human4 comes with an empty file for its first target.
    sequences = [_sequence(path, boxes) for path in label_files(root) if (boxes := _boxes(path))]
    if not sequences:
        raise HeadcountError(f"{root}: its {_LABELS} holds no boxes")
    return sequences


def _boxes(path: Path) -> list[list[float]]:
    boxes = []
    for number, line in lines(path):
        if not (cells := re.findall(r'[^\s,;"]+', line)):
            continue
        with reading(path, number):
            boxes.append(numbers(cells))
            if len(boxes[-1]) != 4:
                raise ValueError("expected left, top, width and height")
    return boxes


def _sequence(path: Path, boxes: list[list[float]]) -> TargetSequence:
    folder = path.resolve().parent
    frames = sorted(pictures_in(folder / "img"), key=number_order)
    if len(frames) > len(boxes):
        frames = frames[_FIRST_FRAMES.get(folder.name.lower(), 1) - 1 :][: len(boxes)]
    if len(frames) != len(boxes):
        raise HeadcountError(f"{path}: has {len(boxes)} boxes for {len(frames)} pictures in img")
    name = folder.name + "".join(path.suffixes[:-1])
    return TargetSequence(name, frames, np.subtract(boxes, (1, 1, 0, 0)))
