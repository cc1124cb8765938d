"""What every reader gives: pictures with their heads."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.errors import HeadcountError

Floats = NDArray[np.float64]

_VALIDATION_SHARE = 10
_MAX_VALIDATION_PICTURES = 40
_DECODE_FLAGS = {1: cv2.IMREAD_COLOR, 2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}


@dataclass(frozen=True)
class Labels:
    """Heads in pixels from the picture's top left.

    Attributes:
        xy: (n, 2) centres.
        size: (n,) sizes, NaN where the set has points only.
        ignore: (m, 4) left, top, right, bottom of regions where a head is neither right nor wrong.
        approximate: The heads were guessed from body boxes.
    """

    xy: Floats
    size: Floats
    ignore: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    approximate: bool = False

    @classmethod
    def of_points(cls, points: NDArray[np.number]) -> Self:
        xy = np.asarray(points, np.float64).reshape(-1, 2)
        return cls(xy, np.full(len(xy), np.nan))


@dataclass(frozen=True)
class LabelledPicture:
    """A still, or a frame of a video with the frames before and after it."""

    path: Path
    labels: Labels
    neighbours: tuple[Path, Path] | None = None


@dataclass(frozen=True)
class LabelledSet:
    """The training part of a set, with some of it held out."""

    name: str
    training: list[LabelledPicture]
    validation: list[LabelledPicture]

    @classmethod
    def split(cls, name: str, pictures: list[LabelledPicture]) -> Self:
        """Hold out a tenth: spread over stills, but the end of a video, whose frames are alike."""
        if pictures[0].labels.approximate:
            return cls(name, pictures, [])
        held = len(pictures) // _VALIDATION_SHARE
        if pictures[0].neighbours:
            cut = len(pictures) - held
            step = max(1, -(-held // _MAX_VALIDATION_PICTURES))
            return cls(name, pictures[:cut], pictures[cut::step])
        count = min(held, _MAX_VALIDATION_PICTURES)
        chosen = set(np.linspace(0, len(pictures) - 1, count).astype(int))
        return cls(
            name,
            [picture for index, picture in enumerate(pictures) if index not in chosen],
            [pictures[index] for index in sorted(chosen)],
        )


def read_rgb(path: Path, reduction: int = 1) -> NDArray[np.uint8]:
    """Decode a picture at 1/`reduction` of its size (1, 2 or 4)."""
    picture = cv2.imread(str(path), _DECODE_FLAGS[reduction])
    if picture is None:
        raise HeadcountError(f"{path}: cannot be read as a picture")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)
