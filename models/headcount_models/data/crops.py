"""Cuts training clips from labelled pictures, at random places, scales and angles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount_models.data.camera_effects import CameraEffects
from headcount_models.data.labels import Floats, LabelledPicture, LabelledSet, Labels, read_rgb

Picture = NDArray[np.uint8]

# A neighbour costs a pass through the backbone, so most crops are a repeated frame.
_REAL_MOTION_SHARE = 0.6
_SIMULATED_MOTION_SHARE = 0.12
_MAX_MOTION_PX = 14.0
_HEAD_SIZES_PX = (6.0, 150.0)
_BORDER = (114, 114, 114)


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
    picture: LabelledPicture, side_px: int, rng: np.random.Generator, *, still: bool = False
) -> Crop:
    scale = _random_scale(picture, rng)
    # Decoding at a reduced size is quicker, and keeps the warp from aliasing.
    reduction = 1 if scale > 0.6 else 2 if scale > 0.3 else 4
    source = read_rgb(picture.path, reduction)
    size = np.array(source.shape[1::-1], np.float64) * reduction
    linear = _random_linear(scale, rng)
    shift = side_px / 2 - linear @ _random_centre(picture.labels, size, side_px / scale, rng)

    # OpenCV puts whole coordinates at pixel centres; labels have them at pixel corners.
    matrix = np.column_stack([linear * reduction, shift + linear.sum(1) * reduction / 2 - 0.5])

    def warp(frame: Picture) -> Picture:
        warped = cv2.warpAffine(frame, matrix, (side_px, side_px), borderValue=_BORDER)
        return np.asarray(warped, np.uint8)

    centre = warp(source)
    neighbours = []
    if not still and picture.neighbours and rng.random() < _REAL_MOTION_SHARE:
        neighbours = [warp(read_rgb(path, reduction)) for path in picture.neighbours]
    elif not still and not picture.neighbours and rng.random() < _SIMULATED_MOTION_SHARE:
        neighbours = _simulate_motion(centre, rng)

    effects = CameraEffects.random(rng)
    neighbours = [effects.apply(frame, rng) for frame in neighbours]
    return Crop(
        effects.apply(centre, rng),
        _transform(picture.labels, linear, shift, size),
        (neighbours[0], neighbours[1]) if neighbours else None,
    )


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _random_scale(picture: LabelledPicture, rng: np.random.Generator) -> float:
    if picture.own:
        return _log_uniform(0.8, 1.25, rng)
    if np.isfinite(picture.labels.size).any():
        wanted = _log_uniform(*_HEAD_SIZES_PX, rng) / np.nanmedian(picture.labels.size)
        return float(np.clip(wanted, 0.18, 3.0))
    return _log_uniform(0.5, 2.5, rng) if rng.random() < 0.3 else _log_uniform(0.75, 1.3, rng)


def _random_linear(scale: float, rng: np.random.Generator) -> Floats:
    angle = np.radians(rng.normal(0, 7)) if rng.random() < 0.3 else 0.0
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = _log_uniform(0.92, 1.08, rng)
    linear: Floats = rotation @ np.diag([rng.choice([-1, 1]) * stretch, 1 / stretch]) * scale
    return linear


def _random_centre(labels: Labels, size: Floats, span: float, rng: np.random.Generator) -> Floats:
    """Pick the source point at the crop's middle. `span` is the crop's side in source pixels."""
    if len(labels.xy) and rng.random() < 0.6:
        centre = rng.choice(labels.xy) + rng.uniform(-0.4, 0.4, 2) * span
    else:
        centre = rng.uniform(0, size)
    margin = np.minimum(span / 2, size / 2)
    inside: Floats = np.clip(centre, margin, size - margin)
    return inside


def _transform(labels: Labels, linear: Floats, shift: Floats, size: Floats) -> Labels:
    visible = ((labels.xy >= 0) & (labels.xy <= size)).all(1)
    corners = labels.ignore[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ linear.T + shift
    return Labels(
        labels.xy[visible] @ linear.T + shift,
        labels.size[visible] * np.sqrt(abs(np.linalg.det(linear))),
        np.concatenate([corners.min(1), corners.max(1)], 1),
        labels.approximate,
    )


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
