"""Cuts what ACSiam learns to follow out of labelled sequences and stills."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.acsiam.following import context_px
from headcount_models.data.labels import pictures_in, read_rgb
from headcount_models.data.motchallenge import is_sequence, read_tracks
from headcount_models.errors import HeadcountError
from headcount_models.patches import Picture, cut

TRAINING_CELLS = 13
# All patches are held in memory, so a set gives no more than this.
_MAX_BYTES = 200_000_000
_ROOM_TO_JITTER = 1.25
_BOXES_IN_A_STILL = 3
_MIN_BODY_PX = 40

# A picture, a key for the target, and the centre and (width, height) of its box.
_Sighting = tuple[Picture, object, tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Target:
    """Patches centred on one target, in order of time, and its (width, height) in them."""

    patches: list[Picture]
    sides: tuple[float, float]


def read_targets(root: Path, config: ACSiamConfig) -> list[Target]:
    """Read a MOTChallenge sequence, or any other folder of pictures as stills."""
    side = round(_ROOM_TO_JITTER * config.search_px(TRAINING_CELLS))
    sightings = _of_tracks(root) if is_sequence(root) else _of_stills(root)
    patches, sides = defaultdict(list), {}
    for _, (picture, key, centre, (width, height)) in zip(
        range(_MAX_BYTES // (3 * side**2)), sightings, strict=False
    ):
        zoom = config.target_px / context_px(width, height)
        patches[key].append(cut(picture, centre, (side / zoom, side / zoom), (side, side)))
        sides[key] = width * zoom, height * zoom
    if not patches:
        raise HeadcountError(f"{root}: is neither a MOTChallenge sequence nor a folder of pictures")
    return [Target(patches[key], sides[key]) for key in patches]


def _of_tracks(root: Path) -> Iterator[_Sighting]:
    """Each person is two targets: the body, and the head and shoulders."""
    for path, rows in read_tracks(root):
        picture = read_rgb(path)
        for person, left, top, width, height in rows[rows[:, 4] >= _MIN_BODY_PX].tolist():
            x, bust = left + width / 2, 0.27 * height
            if 0 < x < picture.shape[1] and top > 0 and width > 0:
                yield picture, (person, "body"), (x, top + height / 2), (width, height)
                yield picture, (person, "bust"), (x, top + bust / 2), (bust, bust)


def _of_stills(root: Path) -> Iterator[_Sighting]:
    rng, paths = np.random.default_rng(0), pictures_in(root)
    for index in rng.permutation(len(paths)):
        picture = read_rgb(paths[index])
        size = np.array(picture.shape[1::-1])
        for box in range(_BOXES_IN_A_STILL):
            side, shape = size.min() * rng.uniform(0.12, 0.45), np.exp(rng.uniform(-0.2, 0.5))
            x, y = size * rng.uniform(0.3, 0.7, 2)
            yield picture, (index, box), (x, y), (side / shape, side * shape)
