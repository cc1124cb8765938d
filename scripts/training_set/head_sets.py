"""The sets whose makers labelled the heads."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.io import loadmat

from headcount_models.data.labels import LabelledPicture, Labels, pictures_in, read_rgb
from headcount_models.data.still_sets import voc_heads
from scripts.training_set import sheets, yolo

HARD_HAT_PICTURES = 3600
SPORTS_PICTURES = 1200
MATCHING_PX = 256
SHARED_FEATURES = 8
KNOWN_REPEATS = tuple(f"img_{number}_" for number in (67, 177, 324, 668, 1074, 1079))
NECK, CROWN, ANKLES = 12, 13, [0, 5]


def boxed(path, classes=(0,)):
    picture = read_rgb(path)
    return picture, Labels.of_boxes(yolo.boxes(path, sheets.size_of(picture), classes))


def hard_hats(job):
    paths = job.rng.permutation(yolo.pictures(job.sources / "helmet-safety-detection"))
    tiles = (boxed(path, (0, 1)) for path in paths[:HARD_HAT_PICTURES])
    return [*sheets.packed(tiles, job.folder, 352, 2)]


def crowds(job):
    """This set repeats pictures of ShanghaiTech, whose test parts must stay unseen."""
    tests = (job.sources / "CountNet" / "datasets").glob("ShanghaiTech_*/test_data/images")
    features = [_features(path) for folder in tests for path in pictures_in(folder)]
    owner = np.repeat(range(len(features)), [*map(len, features)])
    index, kept = cv2.flann.Index(np.concatenate(features), {"algorithm": 1, "trees": 4}), []
    for path in yolo.pictures(job.sources / "Smart-Attendance-System" / "dataset"):
        nearest, gaps = index.knnSearch(_features(path), 2, params={"checks": 32})
        shared = np.bincount(owner[nearest[gaps[:, 0] < 0.5 * gaps[:, 1], 0]], minlength=1).max()
        if shared >= SHARED_FEATURES or path.name.startswith(KNOWN_REPEATS):
            print(f"  left out {path.name}: {shared} features of a test picture")
        else:
            kept.append(LabelledPicture(path, boxed(path)[1]))
    return [each for each in kept if len(each.labels.xy)]


def _features(path):
    """SIFT's features outlast the cropping and stretching that the copies went through."""
    grey = cv2.resize(cv2.imread(path, 0), (MATCHING_PX,) * 2, interpolation=cv2.INTER_AREA)
    return cv2.SIFT.create(400).detectAndCompute(grey, None)[1]


def sports(job):
    """People at all angles. Only one in each picture is labelled, so likely others are ignored."""
    root = job.sources / "lsp"
    joints = loadmat(root / "joints.mat")["joints"].transpose(2, 0, 1)
    paths = [path for path in pictures_in(root / "images") if path.stem[2:].isdecimal()]

    def tiles():
        for path in job.rng.permutation(paths)[:SPORTS_PICTURES]:
            points, seen = np.hsplit(joints[int(path.stem[2:]) - 1], [2])
            size = 0.9 * np.linalg.norm(points[NECK] - points[CROWN])
            if seen[[NECK, CROWN]].all() and size > 12:
                feet = points[ANKLES].mean(0) if seen[ANKLES].all() else np.full(2, np.nan)
                head = points[[NECK, CROWN]].T @ (0.45, 0.55)
                labels = Labels(head[None], np.array([size]), approximate=True, feet=feet[None])
                picture = read_rgb(path)
                factor = 192 / len(picture)
                picture = cv2.resize(picture, None, None, factor, factor, cv2.INTER_AREA)
                labels = labels.scaled(factor)
                yield picture, replace(labels, ignore=job.teacher.doubts(picture, labels, 0.3))

    return [*sheets.packed(tiles(), job.folder, 192, 3)]


def bus_door(job):
    """Large, dark heads from above. It is another bus than that of the door clip for testing."""
    root = job.sources / "Automated-Passenger-Counter" / "yolov9" / "PeopleCount-1"
    return [LabelledPicture(path, boxed(path)[1]) for path in yolo.pictures(root)]


def office(job):
    """One room from straight above. It cannot judge a model, as all its frames are alike."""
    root = job.sources / "head-detection-and-tracking" / "datasets" / "in-office"
    return [
        LabelledPicture(path, voc_heads(root / "annotations" / f"{path.stem}.xml"), held_out=False)
        for path in pictures_in(root / "images")
    ]
