"""Lets a trained model place the heads that a set does not label. These are model-labelled."""

import cv2
import numpy as np

from headcount.inference.loading import load_model
from headcount_models.data.labels import Labels

# The longer side of a body box, as the model is shown it.
BODY_SIDES_PX = (72, 128)
MIN_SCORE = 0.1
MIN_SUPPORT = 0.4
EDGE_PX = 3


class Teacher:
    def __init__(self, model):
        self._backend = load_model(model, "auto").backend

    def peaks(self, picture, min_score=MIN_SCORE):
        features = self._backend.encode(np.ascontiguousarray(picture))
        return self._backend.locate([features] * 3, picture.shape[1::-1], min_score)

    def doubts(self, picture, labels, min_score=0.4):
        """Give regions around likely heads that `labels` lacks, for training to ignore."""
        peaks = self.peaks(picture, min_score)
        gaps = np.linalg.norm(peaks.xy[:, None] - labels.xy, axis=2)
        peaks = peaks.select((gaps > 0.7 * labels.size).all(1))
        return np.hstack([peaks.xy - peaks.size[:, None], peaks.xy + peaks.size[:, None]])

    def heads_in(self, picture, boxes, upright=True):
        """Find one head in each body box. A box where none is sure is ignored."""
        size, heads, ignore = np.array(picture.shape[1::-1]), [], []
        for box in sorted(boxes, key=lambda box: np.prod(box[2:] - box[:2])):
            votes = self._votes(picture, box, upright)
            for x, y, head_px, *_ in heads:
                votes = votes[np.hypot(votes[:, 0] - x, votes[:, 1] - y) > 0.6 * head_px]
            head = _winner(votes)
            if head is None:
                ignore.append(box)
            else:
                heads.append([*head, *_feet(head, box, size, upright)])
        rows = np.reshape(heads, (-1, 5))
        return Labels(rows[:, :2], rows[:, 2], np.reshape(ignore, (-1, 4)), feet=rows[:, 3:])

    def _votes(self, picture, box, upright):
        """Give x, y, size and weight of the peaks in a box, seen at each scale and angle."""
        extent, middle, votes = box[2:] - box[:2], (box[:2] + box[2:]) / 2, []
        views = [(side, 0) for side in BODY_SIDES_PX]
        views += [] if upright else [(BODY_SIDES_PX[0], angle) for angle in (90, 180, 270)]
        for side_px, angle in views:
            matrix = cv2.getRotationMatrix2D(middle, angle, side_px / extent.max())
            span = np.abs(matrix[:, :2]) @ extent + 48
            matrix[:, 2] += span / 2 - middle
            sigma = max(0.3, 0.4 / np.hypot(*matrix[0, :2]))
            view = cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0.6 else picture
            view = cv2.warpAffine(view, matrix, span.astype(int), borderValue=(114,) * 3)
            peaks, back = self.peaks(view), cv2.invertAffineTransform(matrix)
            xy, sizes = peaks.xy @ back[:, :2].T + back[:, 2], peaks.size * extent.max() / side_px
            weights = peaks.score * _fit(xy, sizes, box, upright) * np.sqrt(2 / len(views))
            votes.append(np.column_stack([xy, sizes, weights]))
        return np.concatenate(votes)


def _fit(xy, sizes, box, upright):
    """Say from 0 to 1 how well peaks suit a body box, by their place and size."""
    extent = box[2:] - box[:2]
    across, down = ((xy - box[:2]) / extent).T
    inside = (abs(across - 0.5) < 0.5) & (abs(down - 0.5) < 0.53)
    share = sizes / extent.max()
    suits = inside * np.exp(-((np.log(share / share.clip(0.1, 0.55)) / 0.3) ** 2))
    if not upright:
        return suits
    below_top = (xy[:, 1] - box[1]) / sizes
    return suits * (0.2 + 0.8 * np.exp(-(((below_top - 1).clip(0) / 0.8) ** 2)))


def _winner(votes):
    if not len(votes):
        return None
    near = np.linalg.norm(votes[:, None, :2] - votes[:, :2], axis=2) < 0.5 * votes[:, 2:3]
    support = near @ votes[:, 3]
    best = near[support.argmax()]
    if support.max() < MIN_SUPPORT:
        return None
    return np.average(votes[best, :3], 0, votes[best, 3])


def _feet(head, box, size, upright):
    """The feet lie across the box from the head, unless the picture or a counter cuts them off."""
    extent, middle = box[2:] - box[:2], (box[:2] + box[2:]) / 2
    cut = (box[:2] < EDGE_PX).any() or (box[2:] > size - EDGE_PX).any()
    if cut or (upright and extent[1] < 3.5 * head[2]):
        return np.nan, np.nan
    return (middle[0], box[3]) if upright else 2 * middle - head[:2]
