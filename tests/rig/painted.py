"""Scenes in which heads are white squares, and a detector that finds exactly those.

Tests of what is done with heads then do not depend on the weights that are shipped.
"""

from dataclasses import replace

import cv2
import numpy as np

from headcount_models.gnanet.peaks import Peaks

SIZE, HEAD_PX = (320, 240), 16
DOOR = {"id": "door", "points": [[0.05, 0.5], [0.95, 0.5]]}
# Its checks keep a camera from taking the picture for covered.
_FLOOR = np.kron(np.random.default_rng(0).integers(60, 120, (12, 16)), np.ones((20, 20)))


def scene(*heads, head_px=HEAD_PX, bodies=False):
    """Each head is (x, y), or (x, y, level) for one that scores `level / 255`."""
    picture = np.dstack([_FLOOR] * 3).astype(np.uint8)
    for x, y, *level in heads:
        corners = np.rint(np.add((x, y), [[-head_px / 2], [head_px / 2 - 1]])).astype(int).tolist()
        if bodies:
            cv2.rectangle(
                picture, (int(x) - head_px, int(y)), (int(x) + head_px, int(y) + 90), 0, -1
            )
        cv2.rectangle(picture, *corners, (level or [255]) * 3, -1)
    return picture


def walk(x, first_y, last_y, *level, step_px=12):
    """Give the places of someone who walks down or up the picture, frame by frame."""
    steps = int(abs(last_y - first_y) / step_px) + 1
    return [(x, y, *level) for y in np.linspace(first_y, last_y, steps)]


PLAIN = {"lines": [DOOR], "reid": False, "carry": False, "frozen_after_s": 0, "threshold": 0.9}
# One comes in, a faint one goes out, and one turns back a little beyond the line.
WALKS = [*walk(80, 24, 216), *walk(160, 216, 24, 200), *walk(240, 24, 144), *walk(240, 132, 24)]


class _Squares:
    def encode(self, picture):
        return picture[..., 1]

    def locate(self, clip, size, threshold):
        _, _, boxes, centres = cv2.connectedComponentsWithStats((clip[1] > 150).astype(np.uint8))
        xy, sizes = centres[1:] + 0.5, boxes[1:, 2:4].max(1).astype(float)
        scores = np.array([clip[1][int(y), int(x)] / 255 for x, y in centres[1:]])
        return Peaks(xy, scores, sizes, np.zeros(len(xy)))


def square_finder(model):
    return replace(model, name="squares", backend=_Squares(), workers=1)
