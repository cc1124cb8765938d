"""Draws simple people, who differ by the colours of their clothes."""

import cv2
import numpy as np

from headcount.detections import Detections
from headcount_models.gnanet.peaks import Heads
from tests.rig import media

RED, GREEN, BLUE = (220, 30, 30), (30, 220, 30), (30, 30, 220)


def heads_at(xy, size=20.0, score=1.0):
    """A score under a half makes weak peaks."""
    peaks = Heads(np.reshape(xy, (-1, 2)) * 1.0, np.full(len(xy), score), np.full(len(xy), size))
    return Detections.of(peaks, score >= 0.5)


def by_colour(crops):
    """Stands in for the re-ID model, where a test is about what is done with its vectors."""
    colours = crops[:, 32:96, 24:40].mean((1, 2), dtype=np.float32)
    return colours / np.linalg.norm(colours, axis=1, keepdims=True)


def crop_of(person, rng):
    shirt, trousers = np.random.default_rng(person).integers(0, 255, (2, 3)).tolist()
    crop = rng.integers(90, 140, (128, 64, 3), dtype=np.uint8)
    left = int(rng.integers(8, 20))
    cv2.circle(crop, (left + 18, 12), 9, (200, 160, 130), -1)
    crop[22:70, left : left + 36], crop[70:124, left + 4 : left + 32] = shirt, trousers
    return crop


def write_market(root, people=8, seed=0):
    """Each person is seen by three cameras, and the test people are others than the trained."""
    rng = np.random.default_rng(seed)
    parts = {"bounding_box_train": (1, 6), "query": (100, 1), "bounding_box_test": (100, 3)}
    for part, (first, crops) in parts.items():
        (root / part).mkdir(parents=True)
        for person, crop in np.ndindex(people, crops):
            name = f"{first + person:04}_c{1 + crop % 3}s1_{crop:06}_00.jpg"
            media.write_image(root / part / name, crop_of(first + person, rng))
    return root


def gliding_target(frames=12):
    """Give pictures in which a cut-out of a walker moves over the lawn, and its boxes."""
    (scene,) = media.sample_frames(1)
    target, pictures, boxes = scene[215:315, 245:290], [], []
    for frame in range(frames):
        pictures.append(scene[336:, :320].copy())
        left, top = 40 + 7 * frame, 60 + 3 * frame
        pictures[-1][top : top + 100, left : left + 45] = target
        boxes.append((left, top, 45, 100))
    return pictures, np.array(boxes, float)


def write_otb(root, separator=","):
    (root / "img").mkdir(parents=True)
    pictures, boxes = gliding_target()
    for number, picture in enumerate(pictures, 1):
        media.write_image(root / "img" / f"{number:04}.jpg", picture)
    np.savetxt(root / "groundtruth_rect.txt", np.add(boxes, (1, 1, 0, 0)), "%d", separator)
    return root
