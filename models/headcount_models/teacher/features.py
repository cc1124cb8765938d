"""A folder of training crops as the frozen backbone sees them, so that each is encoded once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from headcount_models.data.crops import random_crop
from headcount_models.data.labels import LabelledSet, Labels
from headcount_models.folder import replacing
from headcount_models.teacher.config import PATCH_PX
from headcount_models.teacher.pretrained import Dinov2

CROP_PX = 22 * PATCH_PX
# The least, the commonest and the largest. A head much smaller than a patch is lost in it.
_HEAD_SIZES_PX = (10.0, 28.0, 140.0)
_VALIDATION_EVERY = 20


def encode_crops(
    backbone: Dinov2, sets: Sequence[LabelledSet], shares: Sequence[float], count: int, folder: Path
) -> Iterator[Path]:
    """Yield the files of `count` crops, and make those that are not there yet."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        rng, held_out = np.random.default_rng(number), number % _VALIDATION_EVERY == 0
        path = folder / f"{'validation' if held_out else 'training'}-{number}.npz"
        if not path.exists():
            parts = [each.validation if held_out else each.training for each in sets]
            odds = np.multiply(shares, [bool(part) for part in parts])
            part = parts[rng.choice(len(parts), p=odds / odds.sum())]
            picture = part[rng.integers(len(part))]
            crop = random_crop(picture, CROP_PX, rng, head_sizes_px=_HEAD_SIZES_PX)
            labels = crop.labels
            with replacing(path) as draft:
                np.savez(
                    draft,
                    features=backbone.features(crop.centre)[0].permute(1, 2, 0).half().cpu(),
                    heads=np.column_stack([labels.xy, labels.size]),
                    ignore=labels.ignore,
                    approximate=labels.approximate,
                )
        yield path


def read_crops(paths: Sequence[Path]) -> tuple[Tensor, list[Labels]]:
    """Give the crops' features as one batch, and their labels."""
    features, labels = [], []
    for path in paths:
        with np.load(path) as stored:
            heads, approximate = stored["heads"], bool(stored["approximate"])
            features.append(torch.from_numpy(stored["features"]))
            labels.append(Labels(heads[:, :2], heads[:, 2], stored["ignore"], approximate))
    return torch.stack(features).permute(0, 3, 1, 2), labels
