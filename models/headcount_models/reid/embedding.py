"""Gives many crops their vectors, a batch at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from headcount_models.patches import Embed, Picture
from headcount_models.reid.people import read_crop

_BATCH = 32


def embed_crops(
    embed: Embed, crops: Sequence[Path | Picture], size: tuple[int, int]
) -> NDArray[np.float32]:
    batches = (crops[start : start + _BATCH] for start in range(0, len(crops), _BATCH))
    return np.concatenate(
        [embed(np.stack([read_crop(crop, size) for crop in batch])) for batch in batches]
    )
