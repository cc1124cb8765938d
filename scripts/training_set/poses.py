"""COCO's people, whose heads are worked out from their joints.

A teacher cannot place the heads that it misses, and those are the ones that there is most to learn
from. Joints place them all.
"""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from scripts.training_set import sheets, yolo

# The joints begin with the nose, the eyes and the ears.
SHOULDERS, HIPS, ANKLES = [5, 6], [11, 12], [15, 16]
# The ears are nearer to the middle of a head than the face is.
FACE_WEIGHTS = np.array([1, 1, 1, 3, 3])
# The usual distance between two joints, in head sizes, when it is seen in full.
SPANS = {(1, 2): 0.28, (3, 4): 0.66, (0, 3): 0.55, (0, 4): 0.55, (5, 6): 1.7}
TRUNK_SIZES = 2.35
NECK_SIZES = 0.9
SHOW_PATIENTS = {"000000032675", "000000355257", "000000449661", "000000482319"}
ID_DIGITS = 12
COPIES = {"coco_yolo": "val2017", "Human_body_detector_ML": "train2017"}
SIDES_PX = np.arange(640, 200, -1)


def posed(job):
    found = []
    for copy, part in COPIES.items():
        for path in yolo.pictures(job.sources / copy):
            name = path.name[:ID_DIGITS]
            joints_file = job.sources / "yolov7_for_baseball" / "labels" / part / f"{name}.txt"
            if name in SHOW_PATIENTS or not joints_file.exists():
                continue
            people, picture = np.loadtxt(joints_file, ndmin=2), read_rgb(path)
            if is_squeezed := ".rf." in path.name:
                picture = cv2.resize(picture, _first_size(people), interpolation=cv2.INTER_CUBIC)
            size = sheets.size_of(picture)
            boxes = yolo.boxes(path, size)
            # COCO stops labelling single people where there are more than this.
            if len(boxes) < 13 and len((labels := _labels(people, boxes, size)).xy):
                kept = sheets.saved(job.folder, name, picture) if is_squeezed else path
                held_out = part == "val2017" and int(name) % 32 == 0
                found.append(LabelledPicture(kept, labels, held_out=held_out))
    return found


def _first_size(people):
    """Roboflow squeezed each picture square. Joints lay on whole pixels, which tells its size."""
    fractions = people[:, 5:].reshape(-1, 3)[:, :2]
    places = fractions * SIDES_PX[:, None, None]
    return SIDES_PX[(abs(places - places.round()).max(1) < 0.002).argmax(0)].tolist()


def _labels(people, boxes, size):
    """A body whose joints tell nothing of its head is ignored."""
    heads, placed = [], []
    for person in people:
        joints = person[5:].reshape(-1, 3)
        points = np.where(joints[:, 2:] > 0, joints[:, :2] * size, np.nan)
        head = _head(points)
        if np.isfinite(head).all() and ((head[:2] > 0) & (head[:2] < size)).all():
            heads.append([*head, *points[ANKLES].mean(0)])
            placed.append(person[1:3] * size)
    rows, middles = np.reshape(heads, (-1, 5)), (boxes[:, :2] + boxes[:, 2:]) / 2
    unplaced = (cdist(middles, np.reshape(placed, (-1, 2))) > 3).all(1)
    return Labels(rows[:, :2], rows[:, 2], boxes[unplaced], approximate=True, feet=rows[:, 3:])


def _head(points):
    """Give x, y and size. A span only ever looks shorter than it is, so the longest tells most."""
    neck, seen = points[SHOULDERS].mean(0), np.isfinite(points[: len(FACE_WEIGHTS), 0])
    trunk = neck - points[HIPS].mean(0)
    sizes = [np.linalg.norm(points[a] - points[b]) / span for (a, b), span in SPANS.items()]
    size = np.fmax.reduce([*sizes, np.linalg.norm(trunk) / TRUNK_SIZES])
    if seen.any():
        middle = np.average(points[: len(seen)][seen], 0, FACE_WEIGHTS[seen]) - (0, 0.08 * size)
    else:
        middle = neck + NECK_SIZES * size * trunk / max(np.linalg.norm(trunk), 1)
    return np.array([*middle, size])
