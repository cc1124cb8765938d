"""The sets that `scripts/training_set` builds: an index of pictures, with all that is known."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from headcount_models.data.labels import LabelledPicture, Labels, Split
from headcount_models.data.reading import read_json, reading
from headcount_models.errors import HeadcountError

INDEX = "built-set.json"
# Version 1 has only absolute paths.
_FORMAT = 2


def write(root: Path, pictures: Iterable[LabelledPicture]) -> None:
    """Pictures stay where they are. The paths of those in `root` are relative, so it can move."""
    root.mkdir(parents=True, exist_ok=True)
    entries = [_entry(each, root.resolve()) for each in pictures]
    (root / INDEX).write_text(json.dumps({"format": _FORMAT, "pictures": entries}))


def read(root: Path, split: Split) -> list[LabelledPicture]:
    """It has no test part, so it is tested on its validation pictures."""
    stored = read_json(root / INDEX)
    with reading(root / INDEX):
        if stored["format"] > _FORMAT:
            raise HeadcountError(f"{root}: was built by a later release; upgrade headcount")
        pictures = [_picture(each, root) for each in stored["pictures"]]
    return [each for each in pictures if split == "train" or each.held_out]


def _entry(picture: LabelledPicture, root: Path) -> dict[str, Any]:
    paths = (path.resolve() for path in (picture.path, *(picture.neighbours or ())))
    labels = picture.labels
    return {
        "frames": [str(p.relative_to(root) if p.is_relative_to(root) else p) for p in paths],
        "heads": np.column_stack([labels.xy, labels.size, labels.feet_or_nan]).round(1).tolist(),
        "held_out": bool(picture.held_out),
        "ignore": labels.ignore.round(1).tolist(),
        "approximate": labels.approximate,
        "bodies": None if labels.bodies is None else labels.bodies.round(1).tolist(),
    }


def _picture(entry: dict[str, Any], root: Path) -> LabelledPicture:
    path, *around = map(root.joinpath, entry["frames"])
    heads = np.array(entry["heads"], np.float64).reshape(-1, 5)
    labels = Labels(
        heads[:, :2],
        heads[:, 2],
        np.array(entry["ignore"], np.float64).reshape(-1, 4),
        entry["approximate"],
        None if entry["bodies"] is None else np.reshape(entry["bodies"], (-1, 4)),
        feet=heads[:, 3:],
    )
    neighbours = (around[0], around[1]) if around else None
    return LabelledPicture(path, labels, neighbours, held_out=entry["held_out"])
