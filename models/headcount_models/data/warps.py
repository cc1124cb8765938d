"""Where a training crop lies in its picture: its scale, angle, squeeze and lens."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.data.labels import Floats, Labels

_BORDER = (114, 114, 114)
_ANY_ANGLE_SHARE = 0.2
_SQUEEZED_SHARE = 0.1
_FISHEYE_SHARE = 0.08
_LENS_STEPS = 24


@dataclass(frozen=True)
class Warp:
    """Takes a picture's points to a square crop's.

    Attributes:
        centre: The picture's point that comes to the crop's middle.
        bulge: How much a fisheye squeezes the crop's rim. 0 is a plain lens.
    """

    linear: Floats
    centre: Floats
    side_px: int
    bulge: float = 0.0

    @classmethod
    def random(
        cls, scale: float, centre: Floats, side_px: int, rng: np.random.Generator, *, wild: bool
    ) -> Self:
        """A `wild` camera may hang at any angle, squeeze its picture or have a fisheye."""
        angle = np.radians(rng.normal(0, 7)) if rng.random() < 0.3 else 0.0
        stretch, bulge = np.exp(rng.uniform(-0.08, 0.08)), 0.0
        if wild and rng.random() < _ANY_ANGLE_SHARE:
            angle = rng.uniform(-np.pi, np.pi)
        if wild and rng.random() < _SQUEEZED_SHARE:
            stretch = np.exp(rng.uniform(-0.35, 0.25))
        if wild and rng.random() < _FISHEYE_SHARE:
            bulge = rng.uniform(0.1, 0.3)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = rotation @ np.diag([rng.choice([-1, 1]) * stretch, 1 / stretch]) * scale
        return cls(linear, centre, side_px, bulge)

    def picture(self, source: NDArray[np.uint8], reduction: int) -> NDArray[np.uint8]:
        """`source` was decoded at 1/`reduction` of its size."""
        half = self.side_px / 2
        # OpenCV puts whole coordinates at pixel centres; labels have them at pixel corners.
        steps = (np.arange(self.side_px, dtype=np.float32) + 0.5 - half) / half
        x, y = steps[None], steps[:, None]
        spread = half * (1 + self.bulge * (x**2 + y**2))
        back = np.linalg.inv(self.linear) / reduction
        origin = self.centre / reduction - 0.5
        maps = [
            (float(a) * x + float(b) * y) * spread + float(start)
            for (a, b), start in zip(back, origin, strict=True)
        ]
        warped = cv2.remap(source, maps[0], maps[1], cv2.INTER_LINEAR, borderValue=_BORDER)
        return np.asarray(warped, np.uint8)

    def labels(self, labels: Labels, size: Floats) -> Labels:
        """`size` is the picture's width and height."""
        visible = ((labels.xy >= 0) & (labels.xy <= size)).all(1)
        xy = self._points(labels.xy[visible])
        rim = self.bulge * (((xy - self.side_px / 2) / (self.side_px / 2)) ** 2).sum(1)
        scale = np.sqrt(abs(np.linalg.det(self.linear)) / (1 + rim) / (1 + 3 * rim))
        corners = self._points(labels.ignore[:, [[0, 1], [2, 1], [0, 3], [2, 3]]])
        return replace(
            labels,
            xy=xy,
            size=labels.size[visible] * scale,
            ignore=np.concatenate([corners.min(1), corners.max(1)], 1),
            bodies=None,
            score=None,
            feet=None if labels.feet is None else self._points(labels.feet[visible]),
        )

    def _points(self, xy: Floats) -> Floats:
        half = self.side_px / 2
        plain = (xy - self.centre) @ self.linear.T / half
        # Newton's method finds the share s of the plain radius r with s + bulge·r²·s³ = 1.
        rim = self.bulge * (plain**2).sum(-1, keepdims=True)
        share = np.ones_like(rim)
        for _ in range(_LENS_STEPS if self.bulge else 0):
            share -= (share + rim * share**3 - 1) / (1 + 3 * rim * share**2)
        points: Floats = (plain * share + 1) * half
        return points
