"""Counts people with facebook/detr-resnet-50, as published: float32, the short side at 800 px."""

import cv2
import numpy as np

from headcount_models.hardware import Hardware
from headcount_models.teacher import pretrained
from headcount_models.teacher.config import TeacherConfig

THRESHOLDS = np.arange(1, 10) / 10


class Detr:
    def __init__(self):
        self._network = pretrained.Detr(TeacherConfig.bodies, Hardware(cpu=True, bfloat16=False))

    def counts(self, picture):
        """Give the count at each of `THRESHOLDS`."""
        factor = min(800 / min(picture.shape[:2]), 1333 / max(picture.shape))
        scores = self._network.bodies(cv2.resize(picture, None, None, factor, factor)).score
        return (scores > THRESHOLDS[:, None]).sum(1)
