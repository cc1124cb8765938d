"""The sets that have body boxes, in which the teacher places the heads."""

from dataclasses import replace

import numpy as np

from headcount_models.data.labels import LabelledPicture, read_rgb
from headcount_models.data.motchallenge import read_sequence
from scripts.training_set import sheets, voc, yolo

# The rest of MOT20-01 is for testing.
MOT20_TRAINING_FRAMES = 214
SEQUENCES = {"MOT16-09": 2, "MOT16-11": 4, "KITTI-17": 3, "TUD-Campus": 2}
MIN_BODY_PX = 20


def is_cctv_test(number):
    return number % 4 == 0


def is_cctv_validation(number):
    return number % 16 == 2


def cctv_stills(sources):
    """Yield each number, picture and its body boxes."""
    stills = sources / "Human-Detection-Dataset-" / "human detection dataset" / "1"
    for boxed in yolo.pictures(sources / "CCTV-Human-Detection"):
        number = int(boxed.name.partition("_")[0])
        path = stills / f"{number}.png"
        yield number, path, yolo.boxes(boxed, sheets.size_of(read_rgb(path)))


def cctv(job):
    found = []
    for number, path, boxes in cctv_stills(job.sources):
        if len(boxes) and not is_cctv_test(number):
            picture = read_rgb(path)
            labels, held_out = _labels(job, picture, boxes), is_cctv_validation(number)
            if held_out:
                labels = replace(labels, ignore=np.zeros((0, 4)))
            saved = sheets.saved(job.folder, number, picture)
            found.append(LabelledPicture(saved, labels, held_out=held_out))
    return found


def overhead(job):
    """Its crowds are not labelled in full, so likely heads outside the boxes are ignored."""
    found = []
    for path in yolo.pictures(job.sources / "Human-Recognition-via-YOLOv11-"):
        picture = read_rgb(path)
        boxes = yolo.boxes(path, sheets.size_of(picture))
        if 0 < len(boxes) <= 12:
            labels = _labels(job, picture, boxes, upright=False)
            ignore = np.vstack([labels.ignore, job.teacher.doubts(picture, labels)])
            found.append(LabelledPicture(path, replace(labels, ignore=ignore)))
    return [each for each in found if len(each.labels.xy)]


def coco(job):
    found = []
    for path in yolo.pictures(job.sources / "coco128_yolo" / "object_detection"):
        picture = read_rgb(path)
        boxes = yolo.boxes(path, sheets.size_of(picture))
        # COCO stops labelling single people where there are more than this.
        if 0 < len(boxes) < 13:
            found.append(LabelledPicture(path, _labels(job, picture, boxes)))
    return found


def photos(job):
    found = []
    for path, boxes in voc.photos(job.sources).items():
        # In a crowd, VOC labels only some.
        if 0 < len(boxes) <= 6:
            picture = read_rgb(path)
            labels = _labels(job, picture, boxes)
            ignore = np.vstack([labels.ignore, job.teacher.doubts(picture, labels, 0.8)])
            found.append(LabelledPicture(path, replace(labels, ignore=ignore), held_out=False))
    return [each for each in found if len(each.labels.xy)]


def weather(job):
    """Yards in infrared, snow and fog. People who fall or fight have classes of their own."""
    found = []
    for path in yolo.pictures(job.sources / "Intelligence_CCTV"):
        picture = read_rgb(path)
        boxes = yolo.boxes(path, sheets.size_of(picture), (3,))
        if len(boxes):
            labels = _labels(job, picture, boxes)
            others = yolo.boxes(path, sheets.size_of(picture), (0, 5))
            ignore = np.vstack([labels.ignore, others])
            found.append(LabelledPicture(path, replace(labels, ignore=ignore), held_out=False))
    return found


def tracks(job):
    root = job.sources / "HSE.DeepLearning" / "data" / "sequences"
    crowd = read_sequence(job.sources / "EDB" / "workloads" / "MOT20-01")
    # Its last few frames have neighbours in the test part.
    found = crowd[: MOT20_TRAINING_FRAMES - 5]
    for name, step in SEQUENCES.items():
        found += read_sequence(root / name)[::step]
    return found


def _labels(job, picture, boxes, upright=True):
    small = (boxes[:, 2:] - boxes[:, :2]).max(1) < MIN_BODY_PX
    labels = job.teacher.heads_in(picture, boxes[~small], upright)
    bodies = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return replace(labels, ignore=np.vstack([labels.ignore, boxes[small]]), bodies=bodies)
