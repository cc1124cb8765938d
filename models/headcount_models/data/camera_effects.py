"""Makes training crops look as if other cameras took them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class CameraEffects:
    """One imagined camera. The frames of a clip share it."""

    colour_matrix: NDArray[np.float64]
    tone_curve: NDArray[np.uint8]
    blur_px: float
    noise: float
    jpeg_quality: int | None

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        grey = rng.random() < 0.08
        saturation = 0.0 if grey else rng.uniform(0.6, 1.4)
        white_balance = np.ones(3) if grey else rng.uniform(0.9, 1.1, 3)
        colour_matrix = white_balance[:, None] * (saturation * np.eye(3) + (1 - saturation) * _LUMA)

        night = rng.random() < 0.06
        gain = rng.uniform(0.3, 0.6) if night else rng.uniform(0.75, 1.25)
        tones = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.4))
        tones = 255 * (gain * tones + rng.uniform(-0.05, 0.08))
        return cls(
            colour_matrix,
            tones.clip(0, 255).astype(np.uint8),
            blur_px=rng.uniform(0.4, 1.2) if rng.random() < 0.15 else 0.0,
            noise=rng.uniform(1, 7) if night or rng.random() < 0.08 else 0.0,
            jpeg_quality=int(rng.integers(25, 90)) if rng.random() < 0.3 else None,
        )

    def apply(self, picture: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
        changed = cv2.LUT(cv2.transform(picture, self.colour_matrix), self.tone_curve)
        if self.blur_px:
            changed = cv2.GaussianBlur(changed, (0, 0), self.blur_px)
        if self.noise:
            grain = rng.standard_normal((*picture.shape[:2], 1), dtype=np.float32) * self.noise
            changed = (changed + grain).clip(0, 255).astype(np.uint8)
        if self.jpeg_quality is None:
            return np.asarray(changed, np.uint8)
        _, encoded = cv2.imencode(".jpg", changed, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)
