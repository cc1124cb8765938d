"""Brightens a dark frame and calms its noise, before the networks see it."""

from dataclasses import replace

import cv2
import numpy as np

from headcount.ingest.frames import Frame
from headcount_models.patches import Picture

# The gain rises steeply as the mean falls under the first, and never lifts it past the second.
_DARK_LEVEL, _WANTED_LEVEL = 64.0, 120.0
_STEEPNESS = 2.2
# In steps, a still scene keeps its gain from frame to frame.
_GAIN_STEP, _MAX_GAIN = 0.25, 3.25
# Above this level the gain gives way, so that lamps and white shirts keep their detail.
_KNEE_LEVEL = 176
_NOISE_PER_BLUR_PX = 14.0
_BLUR_STEP_PX, _MAX_BLUR_PX = 0.45, 0.9
_SAMPLE_STEP = 8


def brightened(frame: Frame) -> Frame:
    picture = brightened_picture(frame.picture)
    return frame if picture is frame.picture else replace(frame, picture=picture)


def brightened_picture(picture: Picture) -> Picture:
    """A picture that is not dark comes back as it is."""
    mean = max(sum(cv2.mean(picture[::_SAMPLE_STEP])) / 3, 1.0)
    gain = min((_DARK_LEVEL / mean) ** _STEEPNESS, _WANTED_LEVEL / mean, _MAX_GAIN)
    gain = _GAIN_STEP * round(gain / _GAIN_STEP)
    if gain <= 1:
        return picture
    tones = np.interp(np.arange(256), (0, _KNEE_LEVEL / gain, 255), (0, _KNEE_LEVEL, 255))
    lifted = cv2.LUT(picture, tones.round().astype(np.uint8))
    steps = round(gain * _noise_levels(picture) / _NOISE_PER_BLUR_PX / _BLUR_STEP_PX)
    if steps:
        lifted = cv2.GaussianBlur(lifted, (0, 0), min(steps * _BLUR_STEP_PX, _MAX_BLUR_PX))
    return np.asarray(lifted, np.uint8)


def _noise_levels(picture: Picture) -> float:
    """Estimate the noise's standard deviation from the median bend along rows."""
    rows = picture[::_SAMPLE_STEP, :, 1].astype(np.float32)
    bends = np.abs(np.diff(rows, 2))
    return float(np.median(bends)) / (0.6745 * 6**0.5) if bends.size else 0.0
