"""Makes training crops look as cameras do at their worst: at night, in infrared, smeared."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.data.camera_effects import CameraEffects

Picture = NDArray[np.uint8]

_DARK_SHARE = 0.35
_INFRARED_SHARE = 0.15
_CRUSHED_SHARE = 0.25
_CAST_SHARE = 0.25
_SMEARED_SHARE = 0.25
_COARSE_SHARE = 0.3
_SHADED_SHARE = 0.3


@dataclass(frozen=True)
class HarshEffects:
    """One imagined camera in bad conditions. The frames of a clip share it.

    Attributes:
        smear: The kernel of motion blur.
        light: A coarse map of gains, for lamps and shadows.
        coarseness: How many times smaller the sensor's own picture is.
    """

    camera: CameraEffects
    smear: NDArray[np.float32] | None
    light: NDArray[np.float32] | None
    coarseness: float

    @classmethod
    def random(cls, head_px: float, rng: np.random.Generator) -> Self:
        """Blur grows with `head_px`, so that it hinders large heads and spares small ones."""
        camera = _harsh_camera(rng)
        length = rng.uniform(0.1, 0.4) * head_px
        light = np.exp(rng.normal(0, 0.45, (3, 3))).astype(np.float32)
        coarseness = max(1.0, head_px / rng.uniform(8, 30))
        return cls(
            camera,
            _smear(length, rng.uniform(0, np.pi)) if rng.random() < _SMEARED_SHARE else None,
            light if rng.random() < _SHADED_SHARE else None,
            min(coarseness, 3.0) if rng.random() < _COARSE_SHARE else 1.0,
        )

    def apply(self, picture: Picture, rng: np.random.Generator) -> Picture:
        size = picture.shape[1::-1]
        changed: cv2.typing.MatLike = picture
        if self.smear is not None:
            changed = cv2.filter2D(changed, -1, self.smear)
        if self.light is not None:
            changed = cv2.convertScaleAbs(changed * cv2.resize(self.light, size)[..., None])
        small = [round(side / self.coarseness) for side in size]
        changed = cv2.resize(changed, small, interpolation=cv2.INTER_AREA)
        changed = self.camera.apply(np.asarray(changed, np.uint8), rng)
        return np.asarray(cv2.resize(changed, size), np.uint8)


def _harsh_camera(rng: np.random.Generator) -> CameraEffects:
    camera = CameraEffects.random(rng)
    infrared, dark = rng.random() < _INFRARED_SHARE, rng.random() < _DARK_SHARE
    gamma = np.exp(rng.uniform(-0.5, 0.3 if dark else 0.7))
    colours, tones = camera.colour_matrix, np.linspace(0, 1, 256) ** gamma
    if rng.random() < _CAST_SHARE:
        colours = np.exp(rng.normal(0, 0.2, (3, 1))) * colours
    if infrared or (dark and rng.random() < 0.5):
        # Dyes that differ to the eye may not in infrared, so the colours mix in any proportion.
        colours = np.tile(rng.dirichlet([3, 4, 1.5]), (3, 1))
    if infrared:
        # Dark hair and cloth shine under an infrared lamp.
        tones = tones + rng.uniform(0, 0.6) * (1 - tones) ** 4
    if not dark and rng.random() < _CRUSHED_SHARE:
        # Cheap cameras lose all that is darker than some level.
        tones = (tones - (black := rng.uniform(0.05, 0.25))).clip(0) / (1 - black)
    gain = rng.uniform(0.22, 0.55) if dark else rng.uniform(0.6, 1.5)
    tones = gain * tones + rng.uniform(-0.015, 0.06 if dark else 0.15)
    return replace(
        camera,
        colour_matrix=colours,
        tone_curve=(255 * tones).clip(0, 255).astype(np.uint8),
        blur_px=rng.uniform(0.4, 1.2) if rng.random() < 0.4 else 0.0,
        noise=rng.uniform(1, 6 if dark else 10) if dark or rng.random() < 0.4 else 0.0,
        jpeg_quality=int(rng.integers(35 if dark else 10, 80)) if rng.random() < 0.4 else None,
    )


def _smear(length_px: float, angle: float) -> NDArray[np.float32]:
    reach = int(np.clip(length_px / 2, 1, 12))
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    x, y = (round(reach * each) for each in (np.cos(angle), np.sin(angle)))
    cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), [1])
    return kernel / np.float32(kernel.sum())
