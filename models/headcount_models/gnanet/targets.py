"""The maps that the network should give for a crop's labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from headcount_models.data.labels import Floats, Labels
from headcount_models.gnanet.config import (
    FOOT_STEP_SIZES,
    MAP_STRIDE_PX,
    MAPS,
    SIZE_UNIT_PX,
    USUAL_FOOT,
)
from headcount_models.gnanet.peaks import find_peaks, sizes_px

Maps = NDArray[np.float32]

# A bump widens with its head, as the labellers' own scatter does, so large heads score as high
# as small ones. It narrows again where it would merge with a neighbour.
_SIGMA_PER_SIZE = 0.18
_SIGMA_PER_GAP = 0.33
_MIN_SIGMA_PX = 1.6
_TYPICAL_SIGMA_PX = 3.0
_REACH_SIGMAS = 3.0
# How far a head may be from where its body box suggests, as (x, y) sigmas in head sizes.
_GUESS_SIGMAS = np.array([0.45, 0.22])
# A head may claim a peak this far away: in head sizes, and at least in pixels.
_CLAIM_SIZES = 0.7
_MIN_CLAIM_PX = 9.0
# A head that got none has merged into the nearest head's peak, within this many times as far.
_MERGE_REACHES = 1.5


class Targets(NamedTuple):
    """`maps` is laid out as the network's output; `weights` says how much each value counts.

    The score's map counts only at the present peaks, and is 1 at those that are heads. The next
    counts only at those, and is the number of heads beside each that got no peak.
    """

    maps: Maps
    weights: Maps


def make_targets(labels: Labels, predicted: Maps) -> Targets:
    """Draw the targets for one crop.

    Args:
        labels: The crop's labels.
        predicted: The network's present output. It supplies what the labels lack: the size of a
            head that has only a point, and the exact place of one guessed from a body box.
    """
    maps, weights = np.zeros_like(predicted), np.zeros_like(predicted)
    weights[0] = _not_ignored(labels, predicted.shape[1:], MAP_STRIDE_PX)

    extent = np.array(predicted.shape[:0:-1]) * MAP_STRIDE_PX
    margin = np.nan_to_num(labels.size, nan=SIZE_UNIT_PX)[:, None] / 2
    near = ((labels.xy > -margin) & (labels.xy < extent + margin)).all(1)
    xy, labelled_size = labels.xy[near], labels.size[near]
    columns, rows = (xy.clip(0, extent - 1) // MAP_STRIDE_PX).astype(int).T
    size = np.where(np.isnan(labelled_size), sizes_px(predicted[3, rows, columns]), labelled_size)
    if labels.approximate and len(xy):
        xy = np.array([_settle(*head, predicted[0]) for head in zip(xy, size, strict=True)])
    _judge_peaks(xy, size, predicted, Targets(maps, weights))
    if not len(xy):
        return Targets(maps, weights)
    gap = np.ravel(KDTree(xy).query(xy, k=[2])[0])
    sigma = np.minimum(_SIGMA_PER_SIZE * size, _SIGMA_PER_GAP * gap).clip(_MIN_SIGMA_PX)
    feet = labels.feet_or_nan[near]
    # Feet are read by the size that the network gives, so they are taught by it too.
    seen_size = sizes_px(predicted[3, rows, columns]).clip(size / 1.5, size * 1.5)
    steps = ((feet - xy) / seen_size[:, None] - USUAL_FOOT) / FOOT_STEP_SIZES

    for head in np.argsort(-sigma):
        window, dx, dy = _window(xy[head], _REACH_SIGMAS * sigma[head], predicted[0])
        bump = np.exp(-(dx**2 + dy**2) / (2 * sigma[head] ** 2))
        wanted, weight = maps[:, *window], weights[:, *window]
        own = (bump > wanted[0]) & (bump > 0.02)
        wanted[0, own] = bump[own]
        wanted[1, own] = dx[own] / size[head]
        wanted[2, own] = dy[own] / size[head]
        wanted[3, own] = np.log(size[head] / SIZE_UNIT_PX)
        # A wide bump has many cells; without this, one large head would outweigh a crowd.
        share = _TYPICAL_SIGMA_PX / sigma[head]
        weight[0, own] = share
        weight[1:4, own] = share**2 * bump[own] ** 2
        if np.isnan(labelled_size[head]):
            weight[3, own] = 0
        if len(maps) > MAPS:
            wanted[MAPS:, own] = np.nan_to_num(steps[head, :, None])
            weight[MAPS:, own] = weight[1, own] * np.isfinite(steps[head, :, None])
    return Targets(maps, weights)


def plus_signs(labels: Labels, shape: tuple[int, int]) -> Targets:
    """Draw the paper's target, which is RAZNet's: a 3×3 plus sign at each head."""
    centres = np.zeros(shape, bool)
    inside = ((labels.xy >= 0) & (labels.xy < shape[::-1])).all(1)
    centres[*labels.xy[inside, ::-1].astype(int).T] = True
    signs = binary_dilation(centres)
    weights = np.maximum(signs, _not_ignored(labels, shape, 1))
    return Targets(signs[None].astype(np.float32), weights[None])


def in_doubt(labels: Labels, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Mark the cells that are ignored, and lie on no labelled head."""
    doubts: NDArray[np.bool_] = _not_ignored(labels, shape, MAP_STRIDE_PX) == 0
    for xy, size in zip(labels.xy, np.nan_to_num(labels.size, nan=SIZE_UNIT_PX), strict=True):
        doubts[_window(xy, size / 2, doubts)[0]] = False
    return doubts


def _not_ignored(labels: Labels, shape: tuple[int, ...], stride_px: int) -> Maps:
    weights = np.ones(shape, np.float32)
    for left, top, right, bottom in (labels.ignore / stride_px).clip(0).round().astype(int):
        weights[top:bottom, left:right] = 0
    return weights


def _judge_peaks(xy: Floats, size: Floats, predicted: Maps, targets: Targets) -> None:
    """Let each head claim one peak, a near and strong one. The peaks left over are false."""
    height, width = np.multiply(predicted.shape[1:], MAP_STRIDE_PX)
    peaks, cells = find_peaks(predicted, (width, height))
    reach = cdist(peaks.xy, xy) / np.maximum(_CLAIM_SIZES * size, _MIN_CLAIM_PX)
    gain = np.where(reach <= 1, 1 - reach + peaks.score[:, None], 0)
    claimed, heads = linear_sum_assignment(gain, maximize=True)
    paired = gain[claimed, heads] > 0
    claimed, heads = claimed[paired], heads[paired]
    true_cells = cells[:, claimed]
    targets.weights[4, *cells] = targets.weights[0, *cells]
    targets.maps[4, *true_cells] = targets.weights[4:MAPS, *true_cells] = 1
    if len(claimed):
        merged = ((xy >= 0) & (xy < (width, height))).all(1)
        merged &= reach[claimed].min(0) <= _MERGE_REACHES
        merged[heads] = False
        nearest = reach[claimed][:, merged].argmin(0)
        targets.maps[5, *true_cells] = np.bincount(nearest, minlength=len(claimed))


def _window(
    xy: Floats, reach: float, heat: NDArray[np.generic]
) -> tuple[tuple[slice, slice], Floats, Floats]:
    """Give the cells within `reach` of a point, and the way from each to the point."""
    limit = heat.shape[::-1]
    left, top = np.clip((xy - reach) // MAP_STRIDE_PX, 0, limit).astype(int)
    right, bottom = np.clip((xy + reach) // MAP_STRIDE_PX + 1, 0, limit).astype(int)
    dx, dy = np.broadcast_arrays(
        xy[0] - (np.arange(left, right) + 0.5) * MAP_STRIDE_PX,
        xy[1] - (np.arange(top, bottom)[:, None] + 0.5) * MAP_STRIDE_PX,
    )
    return (slice(top, bottom), slice(left, right)), dx, dy


def _settle(guess: Floats, size: float, heat: Maps) -> Floats:
    """Move a guessed head to the likeliest cell, given both the guess and the heat map."""
    window, dx, dy = _window(guess, size, heat)
    if not dx.size:
        return guess
    sigma_x, sigma_y = _GUESS_SIGMAS * size
    belief = 3 * log_expit(heat[window]) - (dx / sigma_x) ** 2 / 2 - (dy / sigma_y) ** 2 / 2
    best = belief.argmax()
    settled: Floats = guess - (dx.flat[best], dy.flat[best])
    return settled
