"""Reads a file of labels or predictions, in whichever format its name and content show."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from headcount_models.data.cvat import read_cvat
from headcount_models.data.label_studio import read_label_studio
from headcount_models.data.labels import FrameRef, Labels, is_image
from headcount_models.data.motchallenge import read_bodies, separator_of
from headcount_models.data.point_table import read_point_table
from headcount_models.data.reading import lines, numbers, reading, whole_number
from headcount_models.errors import HeadcountError

_MAX_MB = 1024


def _read_results(path: Path) -> dict[FrameRef, Labels]:
    """Read what `headcount analyze` writes."""
    frames = {}
    for number, line in lines(path):
        with reading(path, number):
            result = json.loads(line)
            position = result["frame" if result["source_frame"] is None else "source_frame"]
            name = result["camera"] if is_image(result["camera"]) else None
            heads = [
                numbers(head[key] for key in ("x", "y", "size", "score"))
                for head in result["heads"]
            ]
            rows = np.reshape(heads, (-1, 4))
            labels = Labels(rows[:, :2], rows[:, 2], score=rows[:, 3])
            frames[FrameRef(name, whole_number(position))] = labels
    return frames


def _read_point_lists(path: Path) -> dict[FrameRef, Labels]:
    """Read NWPU's scoring format: a number, a count, and two or five values for each head."""
    frames = {}
    for number, line in lines(path):
        with reading(path, number):
            picture, count, *values = line.split()
            heads = whole_number(count)
            if len(values) not in (2 * heads, 5 * heads):
                raise ValueError(f"expected two or five values for each of {heads} heads")
            rows = np.reshape(numbers(values), (heads, -1) if heads else (0, 2))
            frames[FrameRef(None, whole_number(picture))] = Labels.of_points(rows[:, :2])
    return frames


def _read_txt(path: Path) -> dict[FrameRef, Labels]:
    _, first = next(lines(path), (0, ""))
    _, count, *values = [*first.split(), "", ""]
    if count.isdecimal() and len(values) - 2 in (2 * int(count), 5 * int(count)):
        return _read_point_lists(path)
    if separator_of(path):
        return {FrameRef(None, frame - 1): each for frame, each in read_bodies(path).items()}
    return read_point_table(path)


READERS: dict[str, Callable[[Path], dict[FrameRef, Labels]]] = {
    ".csv": read_point_table,
    ".tsv": read_point_table,
    ".xml": read_cvat,
    ".json": read_label_studio,
    ".jsonl": _read_results,
    ".txt": _read_txt,
}


def read_label_file(path: Path) -> dict[FrameRef, Labels]:
    with reading(path):
        if path.stat().st_size > _MAX_MB << 20:
            raise ValueError(f"a label file may hold at most {_MAX_MB} MB")
    if path.suffix.lower() not in READERS:
        raise HeadcountError(f"{path}: not a label file; expected {', '.join(READERS)}")
    frames = READERS[path.suffix.lower()](path)
    if not frames:
        raise HeadcountError(f"{path}: lists no frames")
    return frames
