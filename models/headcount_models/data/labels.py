"""What every reader gives: pictures with their heads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from headcount_models.errors import HeadcountError

Floats = NDArray[np.float64]
Split = Literal["train", "test"]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MIN_PICTURES = 5
_VALIDATION_SHARE = 10
_FEW_VALIDATION_PICTURES = 10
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
        bodies: (k, 4) left, top, width, height of those boxes, which scoring goes by.
        score: (n,) confidences, where the heads are predictions.
        feet: (n, 2) where each person stands, NaN where that is not known.
    """

    xy: Floats
    size: Floats
    ignore: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    approximate: bool = False
    bodies: Floats | None = None
    score: Floats | None = None
    feet: Floats | None = None

    @classmethod
    def of_points(cls, points: ArrayLike) -> Self:
        xy = np.asarray(points, np.float64).reshape(-1, 2)
        if not np.isfinite(xy).all():
            raise ValueError("a point is not a finite number")
        return cls(xy, np.full(len(xy), np.nan))

    @classmethod
    def of_boxes(cls, boxes: Floats) -> Self:
        """Take (left, top, right, bottom) rows, and drop those with no area."""
        corners = boxes.reshape(-1, 2, 2)
        corners = corners[(corners[:, 1] > corners[:, 0]).all(1)]
        return cls(corners.mean(1), np.sqrt((corners[:, 1] - corners[:, 0]).prod(1)))

    @property
    def feet_or_nan(self) -> Floats:
        return np.full_like(self.xy, np.nan) if self.feet is None else self.feet

    def scaled(self, factor: float) -> Self:
        """Give the heads for training on a resized picture."""
        xy, size, ignore = self.xy * factor, self.size * factor, self.ignore * factor
        bodies, feet = (
            None if each is None else each * factor for each in (self.bodies, self.feet)
        )
        return replace(self, xy=xy, size=size, ignore=ignore, bodies=bodies, feet=feet)


class FrameRef(NamedTuple):
    """How a label file points at a picture: by name, by position from 0, or both."""

    name: str | None
    number: int | None


@dataclass(frozen=True)
class LabelledPicture:
    """A still, or a frame of a video with the frames before and after it.

    Attributes:
        frame: Its position, if `path` is a video. Training needs it written out as a picture.
        own: It is from the user's own camera, whose scale training keeps.
        held_out: Its set names it for validation.
    """

    path: Path
    labels: Labels
    neighbours: tuple[Path, Path] | None = None
    frame: int | None = None
    own: bool = False
    held_out: bool | None = None


@dataclass(frozen=True)
class LabelledSet:
    """The training part of a set, with some of it held out."""

    name: str
    training: list[LabelledPicture]
    validation: list[LabelledPicture]

    @classmethod
    def split(cls, name: str, pictures: list[LabelledPicture]) -> Self:
        """Hold out a tenth, or a fifth of a small set.

        Stills are taken from all over, but of a video, whose frames are alike, the end. Guessed
        heads, or none at all, cannot judge a model. A set may also name its own part.
        """
        if pictures[0].held_out is not None:
            training = [each for each in pictures if not each.held_out]
            return cls(name, training, [each for each in pictures if each.held_out])
        if pictures[0].labels.approximate or not any(len(each.labels.xy) for each in pictures):
            return cls(name, pictures, [])
        of_few = min(len(pictures) // MIN_PICTURES, _FEW_VALIDATION_PICTURES)
        held = max(len(pictures) // _VALIDATION_SHARE, of_few)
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


def require_validation(sets: Sequence[LabelledSet]) -> None:
    if not any(each.validation for each in sets):
        raise HeadcountError(
            f"nothing to validate on: one set must have at least {MIN_PICTURES} pictures "
            "with head labels"
        )


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def pictures_in(folder: Path) -> list[Path]:
    """List the pictures in a folder and below it. Hidden files, as macOS leaves, are none."""
    return sorted(
        path for path in folder.rglob("*") if is_image(path.name) and not path.name.startswith(".")
    )


def number_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


def read_rgb(path: Path, reduction: int = 1) -> NDArray[np.uint8]:
    """Decode a picture at 1/`reduction` of its size (1, 2 or 4)."""
    picture = cv2.imread(str(path), _DECODE_FLAGS[reduction])
    if picture is None:
        raise HeadcountError(f"{path}: cannot be read as a picture")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)
