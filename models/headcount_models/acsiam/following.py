"""Follows one target from picture to picture, with no torch."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.acsiam.config import SEARCH_CELLS, ACSiamConfig
from headcount_models.errors import HeadcountError
from headcount_models.patches import Embed, Picture, cut

# The paper searches as SiamFC does, over three scales, and these are SiamFC's settings.
_SCALES = np.array([1 / 1.0375, 1, 1.0375])
_SCALE_PENALTY = 0.9745
_SCALE_RATE = 0.59
_WINDOW_WEIGHT = 0.176
_GROWTH_RANGE = (0.2, 5.0)
_FINE = 8


class Box(NamedTuple):
    """In pixels from the picture's top left."""

    left: float
    top: float
    width: float
    height: float


def context_px(width: float, height: float) -> float:
    """Give the side of the square that holds a target and some of its surroundings."""
    margin = (width + height) / 2
    return float(np.sqrt((width + margin) * (height + margin)))


def respond(
    template: NDArray[np.float32], search: NDArray[np.float32], *, normalise: bool
) -> NDArray[np.float32]:
    """Equation 1: correlate (channels, n, n) features with larger ones."""
    side, cells = template.shape[1], search.shape[1] - template.shape[1] + 1
    # The sum over channels comes first, as one matrix product.
    products = np.tensordot(template, search, (0, 0))
    windows = np.lib.stride_tricks.sliding_window_view(products, (cells, cells), (2, 3))
    response: NDArray[np.float32] = np.einsum("ijijyx->yx", windows)
    if normalise:
        energy = np.lib.stride_tricks.sliding_window_view((search**2).sum(0), (side, side))
        response /= np.sqrt(energy.sum((2, 3)) * (template**2).sum() + 1e-12)
    return response


class Follower:
    """Keeps the first picture's template for good, so that it never learns an occluder."""

    def __init__(self, embed: Embed, config: ACSiamConfig, picture: Picture, box: Box) -> None:
        height, width = picture.shape[:2]
        if not (box.width >= 1 and box.height >= 1):
            raise HeadcountError("the box has no area; its width and height must be at least 1")
        self._embed, self._config = embed, config
        self._sides = np.array([box.width, box.height], float)
        self._centre = np.add([box.left, box.top], self._sides / 2)
        if not ((self._centre >= 0) & (self._centre <= (width, height))).all():
            raise HeadcountError(f"the box's centre lies outside the picture of {width}×{height}")
        self._span_px, self._growth = context_px(box.width, box.height), 1.0
        self._template = self._features(picture, np.ones(1), config.target_px)[0]
        hann = np.hanning(SEARCH_CELLS * _FINE)
        self._window = np.outer(hann, hann) / hann.sum() ** 2

    def step(self, picture: Picture) -> tuple[Box, float]:
        """Give the target's box in the next picture, and the response there."""
        config = self._config
        responses = np.stack(
            [
                respond(self._template, each, normalise=config.normalises)
                for each in self._features(picture, _SCALES, config.search_px(SEARCH_CELLS))
            ]
        )
        fine = [
            cv2.resize(each, self._window.shape, interpolation=cv2.INTER_CUBIC)
            for each in responses
        ]
        peaks = np.max(fine, (1, 2))
        best = int(np.argmax(peaks - abs(peaks) * (1 - _SCALE_PENALTY) * (_SCALES != 1)))
        lifted = fine[best] - fine[best].min()
        belief = (1 - _WINDOW_WEIGHT) * lifted / (lifted.sum() + 1e-12)
        place = np.unravel_index(np.argmax(belief + _WINDOW_WEIGHT * self._window), lifted.shape)

        cells = (np.array(place[::-1]) + 0.5) / _FINE - SEARCH_CELLS / 2
        cell_px = config.stride_px * self._span_px * self._growth / config.target_px
        moved = self._centre + cells * cell_px * _SCALES[best]
        self._centre = moved.clip(0, picture.shape[1::-1])
        growth = self._growth * (1 + _SCALE_RATE * (_SCALES[best] - 1))
        self._growth = float(np.clip(growth, *_GROWTH_RANGE))
        sides = self._sides * self._growth
        return Box(*(self._centre - sides / 2).tolist(), *sides.tolist()), float(fine[best][place])

    def _features(
        self, picture: Picture, scales: NDArray[np.float64], side: int
    ) -> NDArray[np.float32]:
        spans = scales * self._growth * self._span_px * side / self._config.target_px
        return self._embed(
            np.stack([cut(picture, self._centre, (span, span), (side, side)) for span in spans])
        )
