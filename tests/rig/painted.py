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
    """Each head is (x, y), or (x, y, its own size)."""
    picture = np.dstack([_FLOOR] * 3).astype(np.uint8)
    for x, y, *own in heads:
        half = (own or [head_px])[0] / 2
        corners = np.rint(np.add((x, y), [[-half], [half - 1]])).astype(int).tolist()
        if bodies:
            cv2.rectangle(
                picture, (int(x) - head_px, int(y)), (int(x) + head_px, int(y) + 90), 0, -1
            )
        cv2.rectangle(picture, *corners, (255, 255, 255), -1)
    return picture


def walk(x, first_y, last_y, *own, step_px=12):
    """Give the places of someone who walks down or up the picture, frame by frame."""
    steps = int(abs(last_y - first_y) / step_px) + 1
    return [(x, y, *own) for y in np.linspace(first_y, last_y, steps)]


PLAIN = {"lines": [DOOR], "reid": False, "carry": False, "frozen_after_s": 0}
COARSE = PLAIN | {"max_side": 160}
# One comes in, one who is too small for `COARSE` goes out, and one turns back beyond the line.
WALKS = [*walk(80, 24, 216), *walk(160, 216, 24, 8), *walk(240, 24, 144), *walk(240, 132, 24)]


class _Squares:
    def __init__(self, score):
        self._score = score

    def encode(self, picture):
        return picture[..., 1]

    def locate(self, clip, size, threshold):
        _, _, boxes, centres = cv2.connectedComponentsWithStats((clip[1] > 150).astype(np.uint8))
        xy, sizes = centres[1:] + 0.5, boxes[1:, 2:4].max(1).astype(float)
        return Peaks(xy, np.full(len(xy), self._score), sizes, np.zeros(len(xy))).select(sizes > 5)


def square_finder(model, score=1.0):
    finder = replace(model, name="squares", backend=_Squares(score), verifier=None)
    return replace(finder, workers=1, min_area_px=0)
