"""Cuts training clips from labelled pictures, at random places, scales and angles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.data.camera_effects import CameraEffects
from headcount_models.data.harsh_effects import HarshEffects
from headcount_models.data.labels import Floats, LabelledPicture, LabelledSet, Labels, read_rgb
from headcount_models.data.warps import Warp

Picture = NDArray[np.uint8]

# A neighbour costs a pass through the backbone, so most crops are a repeated frame.
_REAL_MOTION_SHARE = 0.4
_SIMULATED_MOTION_SHARE = 0.05
_MAX_MOTION_PX = 14.0
# The least, the commonest and the largest. A crop of giant heads has no room for their bodies.
_HEAD_SIZES_PX = (6.0, 16.0, 150.0)
_MIN_SCALE, _MAX_SCALE = 0.18, 2.6
_MIN_FILL = 0.8
_HARSH_SHARE = 0.3


@dataclass(frozen=True)
class Crop:
    """A square centre frame, its labels and, unless it is a repeated frame, its neighbours."""

    centre: Picture
    labels: Labels
    neighbours: tuple[Picture, Picture] | None


def random_pictures(
    sets: Sequence[LabelledSet], shares: Floats, count: int, rng: np.random.Generator
) -> Iterator[LabelledPicture]:
    for index in rng.choice(len(sets), count, p=shares):
        yield sets[index].training[rng.integers(len(sets[index].training))]


def random_crop(
    picture: LabelledPicture,
    side_px: int,
    rng: np.random.Generator,
    *,
    still: bool = False,
    harsh: bool = True,
    head_sizes_px: tuple[float, float, float] = _HEAD_SIZES_PX,
) -> Crop:
    """A `still` has no neighbours, and looks as an ordinary camera's picture does.

    Unless it may be `harsh`, a crop that moves looks like that too.
    """
    scale = _random_scale(picture, head_sizes_px, rng)
    reduction = _reduction(scale)
    source = read_rgb(picture.path, reduction)
    size = np.array(source.shape[1::-1], np.float64) * reduction
    if not picture.own and scale * size.max() < _MIN_FILL * side_px:
        # Most of the crop would be border.
        scale = min(rng.uniform(_MIN_FILL, 1.3) * side_px / size.max(), _MAX_SCALE)
        reduction = _reduction(scale)
        source = read_rgb(picture.path, reduction)
    middle = _random_centre(picture.labels, size, side_px / scale, rng)
    # The user's own camera hangs as it does, so its frames are not turned or bent.
    warp = Warp.random(scale, middle, side_px, rng, wild=not (still or picture.own))
    labels = warp.labels(picture.labels, size)

    centre = warp.picture(source, reduction)
    neighbours = []
    if not still and picture.neighbours and rng.random() < _REAL_MOTION_SHARE:
        neighbours = [
            warp.picture(read_rgb(path, reduction), reduction) for path in picture.neighbours
        ]
    elif not still and not picture.neighbours and rng.random() < _SIMULATED_MOTION_SHARE:
        neighbours = _simulate_motion(centre, rng)

    effects: CameraEffects | HarshEffects = CameraEffects.random(rng)
    if harsh and not still and rng.random() < _HARSH_SHARE:
        sizes = labels.size[np.isfinite(labels.size)]
        effects = HarshEffects.random(np.median(sizes) if len(sizes) else 10 * scale, rng)
    neighbours = [effects.apply(frame, rng) for frame in neighbours]
    return Crop(
        effects.apply(centre, rng),
        labels,
        (neighbours[0], neighbours[1]) if neighbours else None,
    )


def _reduction(scale: float) -> int:
    """Decoding at a reduced size is quicker, and keeps the warp from aliasing."""
    return 1 if scale > 0.6 else 2 if scale > 0.3 else 4


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _random_scale(
    picture: LabelledPicture, head_sizes_px: tuple[float, float, float], rng: np.random.Generator
) -> float:
    if picture.own:
        return _log_uniform(0.8, 1.25, rng)
    if np.isfinite(picture.labels.size).any():
        wanted = np.exp(rng.triangular(*np.log(head_sizes_px))) / np.nanmedian(picture.labels.size)
        return float(np.clip(wanted, _MIN_SCALE, _MAX_SCALE))
    scale = _log_uniform(0.5, 2.5, rng) if rng.random() < 0.3 else _log_uniform(0.75, 1.3, rng)
    return scale * head_sizes_px[1] / _HEAD_SIZES_PX[1] if len(picture.labels.xy) else scale


def _random_centre(labels: Labels, size: Floats, span: float, rng: np.random.Generator) -> Floats:
    """Pick the source point at the crop's middle. `span` is the crop's side in source pixels."""
    if len(labels.xy) and rng.random() < 0.6:
        centre = rng.choice(labels.xy) + rng.uniform(-0.4, 0.4, 2) * span
    else:
        centre = rng.uniform(0, size)
    margin = np.minimum(span / 2, size / 2)
    inside: Floats = np.clip(centre, margin, size - margin)
    return inside


def _simulate_motion(frame: Picture, rng: np.random.Generator) -> list[Picture]:
    """Make the frames before and after a still: patches of it drift, each its own way."""
    side = len(frame)
    moving = rng.random((6, 6, 1)) < 0.6
    drift = rng.normal(0, rng.uniform(1, _MAX_MOTION_PX), (6, 6, 2)) * moving
    flow = np.asarray(cv2.resize(drift.astype(np.float32), (side, side)), np.float32)
    grid = np.stack(np.meshgrid(np.arange(side), np.arange(side)), -1).astype(np.float32)
    frames = (
        cv2.remap(frame, xy[..., 0], xy[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        for xy in (grid + flow, grid - flow)
    )
    return [np.asarray(moved, np.uint8) for moved in frames]
