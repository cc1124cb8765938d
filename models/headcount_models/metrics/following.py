"""OTB's success and precision of a followed target."""

import numpy as np

from headcount_models.data.labels import Floats

_OVERLAPS = np.linspace(0, 1, 21)
_PRECISION_PX = 20


def score_following(found: Floats, truth: Floats) -> dict[str, float]:
    """Take (frames, 4) left, top, width and height. A true box with no area marks no target."""
    present = (truth[:, 2:] > 0).all(1)
    (start, sides), (true_start, true_sides) = (np.hsplit(x[present], 2) for x in (found, truth))
    common = np.minimum(start + sides, true_start + true_sides) - np.maximum(start, true_start)
    shared = common.clip(0).prod(1)
    overlap = shared / (sides.prod(1) + true_sides.prod(1) - shared)
    error_px = np.linalg.norm(start + sides / 2 - true_start - true_sides / 2, axis=1)
    return {
        "success": float(np.mean(overlap[:, None] > _OVERLAPS)),
        "precision": float(np.mean(error_px <= _PRECISION_PX)),
    }
