"""A constant-velocity Kalman filter for many heads at once.

The two axes are alike and independent, so a head's covariance is one 2×2 matrix.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from headcount.tracking.config import TrackerConfig

Floats = NDArray[np.float64]

_SIZE_SMOOTHING = 0.3


@dataclass(frozen=True)
class Motion:
    """`mean` is (n, 2, 2): position and velocity by x and y. `covariance` is in head sizes."""

    mean: Floats
    covariance: Floats
    size: Floats
    config: TrackerConfig

    @classmethod
    def start(cls, xy: Floats, size: Floats, config: TrackerConfig) -> Self:
        first = np.diag([config.jitter**2, config.first_speed**2])
        mean = np.stack([xy, np.zeros_like(xy)], 1)
        return cls(mean, np.tile(first, (len(xy), 1, 1)), size, config)

    @property
    def xy(self) -> Floats:
        return self.mean[:, 0]

    @property
    def velocity(self) -> Floats:
        return self.mean[:, 1]

    @property
    def speed(self) -> Floats:
        """In head sizes a second."""
        speed: Floats = np.hypot(*self.velocity.T) / self.size
        return speed

    @property
    def spread_px(self) -> Floats:
        """The standard deviation, on each axis, of where the next sighting will be."""
        spread: Floats = self.size * np.sqrt(self.covariance[:, 0, 0] + self.config.jitter**2)
        return spread

    def predict(self, step_s: float) -> Self:
        move = np.array([[1, step_s], [0, 1]])
        drift = np.array([[step_s**3 / 3, step_s**2 / 2], [step_s**2 / 2, step_s]])
        change = self.config.drift + self.config.swerve * self.speed
        covariance = move @ self.covariance @ move.T + change[:, None, None] ** 2 * drift
        return type(self)(move @ self.mean, covariance, self.size, self.config)

    def correct(self, which: NDArray[np.intp], xy: Floats, size: Floats) -> Self:
        mean, covariance, sizes = self.mean.copy(), self.covariance.copy(), self.size.copy()
        prior = covariance[which]
        gain = prior[:, :, :1] / (prior[:, :1, :1] + self.config.jitter**2)
        mean[which] += gain * (xy - mean[which, 0])[:, None]
        covariance[which] -= gain * prior[:, :1]
        sizes[which] += _SIZE_SMOOTHING * (size - sizes[which])
        return type(self)(mean, covariance, sizes, self.config)

    def warped(self, shift: Floats, scale: Floats) -> Self:
        mean = self.mean * scale
        mean[:, 0] += shift
        return type(self)(mean, self.covariance, self.size * scale.mean(), self.config)

    def select(self, which: NDArray[np.bool_]) -> Self:
        return type(self)(self.mean[which], self.covariance[which], self.size[which], self.config)

    def join(self, other: Self) -> Self:
        return type(self)(
            np.concatenate([self.mean, other.mean]),
            np.concatenate([self.covariance, other.covariance]),
            np.concatenate([self.size, other.size]),
            self.config,
        )
