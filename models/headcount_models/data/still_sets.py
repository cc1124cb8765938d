"""Readers for the published sets of still pictures."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from headcount_models.data.labels import LabelledPicture, Labels, Split
from headcount_models.data.reading import line_of, lines, numbers, read_json, read_xml, reading

_VOC_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_shanghaitech(root: Path, split: Split) -> list[LabelledPicture]:
    folder = root / f"{split}_data"
    truth = next(folder.glob("ground[-_]truth"), folder / "ground_truth")
    pictures = []
    for image in sorted(folder.glob("images/*.jpg")):
        path = truth / f"GT_{image.stem}.mat"
        with reading(path):
            labels = Labels.of_points(loadmat(str(path))["image_info"][0, 0][0, 0][0])
        pictures.append(LabelledPicture(image, labels))
    return pictures


def read_qnrf(root: Path, split: Split) -> list[LabelledPicture]:
    pictures = []
    for path in sorted(root.glob(f"{split.title()}/*_ann.mat")):
        with reading(path):
            labels = Labels.of_points(loadmat(str(path))["annPoints"])
        pictures.append(LabelledPicture(path.with_name(path.name[:-8] + ".jpg"), labels))
    return pictures


def read_nwpu(root: Path, split: Split) -> list[LabelledPicture]:
    """NWPU's test labels are not published, so `val.txt` stands in for them."""
    images = {path.stem: path for path in root.glob("images*/*.jpg")}
    pictures = []
    for _, line in lines(root / ("train.txt" if split == "train" else "val.txt")):
        name = line.split()[0]
        path = root / "jsons" / f"{name}.json"
        with reading(path):
            labels = Labels.of_points([numbers((x, y)) for x, y in read_json(path)["points"]])
        pictures.append(LabelledPicture(images.get(name, root / "images" / f"{name}.jpg"), labels))
    return pictures


def read_jhu(root: Path, split: Split) -> list[LabelledPicture]:
    """Its head widths and heights are coarse levels of scale, so only the points are taken."""
    pictures = []
    for path in sorted(root.glob(f"{split}/gt/*.txt")):
        points = []
        for number, line in lines(path):
            with reading(path, number):
                if len(values := numbers(line.split())) != 6:
                    raise ValueError("expected the six values x y w h o b")
            points.append(values[:2])
        image = root / split / "images" / f"{path.stem}.jpg"
        pictures.append(LabelledPicture(image, Labels.of_points(points)))
    return pictures


def read_voc(root: Path, split: Split) -> list[LabelledPicture]:
    """Read head boxes. Class names are not looked at, because SCUT-HEAD mistypes some."""
    paths = sorted(root.glob("Annotations/*.xml"))
    test_list = root / "ImageSets" / "Main" / "test.txt"
    if test_list.exists():
        tested = {line.split()[0] for _, line in lines(test_list)}
        paths = [path for path in paths if (path.stem in tested) == (split == "test")]
    return [
        LabelledPicture(root / "JPEGImages" / f"{path.stem}.jpg", voc_heads(path)) for path in paths
    ]


def voc_heads(path: Path) -> Labels:
    boxes = []
    for box in read_xml(path).iterfind("object/bndbox"):
        with reading(path, line_of(box)):
            boxes.append(numbers(box.findtext(edge, "") for edge in _VOC_EDGES))
    return Labels.of_boxes(np.array(boxes))
