"""Readers for sets that label heads: ShanghaiTech, Mall and Pascal VOC (SCUT-HEAD)."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from headcount_models.data.labels import LabelledPicture, Labels
from headcount_models.errors import HeadcountError

_MALL_TRAINING_FRAMES = 800


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the label file in whatever goes wrong while it is read."""
    try:
        yield
    except OSError as error:
        raise HeadcountError(f"{path}: {error.strerror or error}") from error
    except (ValueError, LookupError, MatReadError, ElementTree.ParseError) as error:
        raise HeadcountError(f"{path}: not a valid label file ({error})") from error


def read_shanghaitech(split: Path) -> list[LabelledPicture]:
    """Read a `train_data` or `test_data` folder."""
    truth = next(split.glob("ground[-_]truth"), split / "ground_truth")
    pictures = []
    for image in sorted(split.glob("images/*.jpg")):
        path = truth / f"GT_{image.stem}.mat"
        with reading(path):
            labels = Labels.of_points(loadmat(str(path))["image_info"][0, 0][0, 0][0])
        pictures.append(LabelledPicture(image, labels))
    return pictures


def read_mall(root: Path) -> list[LabelledPicture]:
    """Read the frames that Mall's authors set aside for training."""
    path = root / "mall_gt.mat"
    with reading(path):
        frames = loadmat(str(path))["frame"][0][:_MALL_TRAINING_FRAMES]
        labels = [Labels.of_points(frame[0, 0][0]) for frame in frames]
    images = [root / "frames" / f"seq_{number:06}.jpg" for number in range(1, len(labels) + 1)]
    padded = images[:1] + images + images[-1:]
    return [
        LabelledPicture(image, labels[index], (padded[index], padded[index + 2]))
        for index, image in enumerate(images)
    ]


def read_voc(root: Path) -> list[LabelledPicture]:
    """Read head boxes. Class names are not looked at, because SCUT-HEAD mistypes some."""
    pictures = []
    for path in sorted(root.glob("Annotations/*.xml")):
        with reading(path):
            corners = [
                [float(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
                for box in ElementTree.parse(path).iterfind("object/bndbox")
            ]
        boxes = np.reshape(corners, (-1, 2, 2))
        boxes = boxes[(boxes[:, 1] > boxes[:, 0]).all(1)]
        labels = Labels(boxes.mean(1), np.sqrt((boxes[:, 1] - boxes[:, 0]).prod(1)))
        pictures.append(LabelledPicture(root / "JPEGImages" / f"{path.stem}.jpg", labels))
    return pictures
