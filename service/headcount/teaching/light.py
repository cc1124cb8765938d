"""Tells night from day, and imitates it."""

import cv2
import numpy as np

from headcount.inference.night import brightened_picture
from headcount.ingest.frames import Picture

# An infrared picture is bright, but its colour channels differ by less than this.
_GREY_LEVELS = 2.0
_SAMPLE_STEP = 8


def is_night(picture: Picture) -> bool:
    """Night is a picture that is dark enough to be brightened, or that has no colour."""
    colour = np.ptp(picture[::_SAMPLE_STEP, ::_SAMPLE_STEP], axis=2).mean()
    return bool(colour < _GREY_LEVELS) or brightened_picture(picture) is not picture


def darkened(picture: Picture, rng: np.random.Generator) -> Picture:
    """Give the picture as some camera might take it by night: dim, pale, soft and noisy."""
    grey, colour = picture.mean(2, keepdims=True), rng.choice([0, 0, 0.5])
    soft = cv2.GaussianBlur(grey + colour * (picture - grey), (0, 0), rng.uniform(0.3, 1.1))
    noisy = rng.uniform(0.2, 0.55) * soft + rng.normal(0, rng.uniform(1, 6), grey.shape)
    return np.asarray(noisy.round().clip(0, 255), np.uint8)
