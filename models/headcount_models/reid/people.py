"""Body crops with who they show, and the Market-1501 layout of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from headcount_models.data.labels import pictures_in, read_rgb
from headcount_models.errors import HeadcountError
from headcount_models.patches import Picture, resized

Part = Literal["bounding_box_train", "query", "bounding_box_test"]

_NAME = re.compile(r"(-?\d{1,15})_c(\d{1,6})", re.IGNORECASE)
_JUNK = -1
_HELD_OUT_SHARE = 20
MIN_PEOPLE = 4


@dataclass(frozen=True)
class People:
    """Parallel sequences. A crop is a file, or a picture in memory."""

    crops: Sequence[Path | Picture]
    person: NDArray[np.int64]
    camera: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.crops)

    def select(self, which: NDArray[np.bool_]) -> Self:
        crops = [self.crops[index] for index in np.flatnonzero(which).tolist()]
        return type(self)(crops, self.person[which], self.camera[which])

    def split(self) -> tuple[Self, Self]:
        """Give those to train on, and a twentieth of the people to validate on."""
        everyone = np.unique(self.person)
        if len(everyone) < MIN_PEOPLE:
            raise HeadcountError(f"training needs at least {MIN_PEOPLE} people")
        count = max(2, len(everyone) // _HELD_OUT_SHARE)
        held = np.isin(self.person, everyone[np.linspace(0, len(everyone) - 1, count).astype(int)])
        return self.select(~held), self.select(held)


def read_crop(crop: Path | Picture, size: tuple[int, int]) -> Picture:
    return resized(read_rgb(crop) if isinstance(crop, Path) else crop, size)


def crops_in(root: Path) -> list[Path]:
    """List a folder's crops, unlabelled. Of Market-1501's layout, only those to train on."""
    crops = pictures_in(root / "bounding_box_train" if is_market(root) else root)
    if not crops:
        raise HeadcountError(f"{root}: is no folder of pictures")
    return crops


def is_market(root: Path) -> bool:
    return any((root / part).is_dir() for part in ("bounding_box_train", "bounding_box_test"))


def read_market(root: Path, part: Part) -> People:
    """Read pictures named like `0002_c1s1_000451_03.jpg`: person 2 in camera 1."""
    crops, labels = [], []
    for path in pictures_in(root / part):
        named = _NAME.match(path.name)
        if not named:
            raise HeadcountError(
                f"{path}: expected a name like 0002_c1….jpg, for person and camera"
            )
        if int(named[1]) != _JUNK:
            crops.append(path)
            labels.append((int(named[1]), int(named[2])))
    if not crops:
        raise HeadcountError(f"{root / part}: has no pictures, which Market-1501's layout needs")
    return People(crops, *np.array(labels).T)
