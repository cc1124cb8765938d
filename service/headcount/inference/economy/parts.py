"""Runs the networks on a view's parts, over what they gave for the frame before."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from headcount.inference.backend import HostBackend
from headcount.inference.economy.changes import CELL_PX, MARGIN_CELLS, Part
from headcount.inference.economy.views import View
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.peaks import Peaks

Features = Sequence[NDArray[np.float32]]

# A head on a part's edge may be placed just inside it one time, and just outside the next.
_SLACK_PX = 4.0
_SAME_HEAD_SIZES = 0.4


def encode_view(backend: HostBackend[Features], view: View, last: Features | None) -> Features:
    if view.parts is None or last is None:
        return backend.encode(view.picture)
    if not view.parts:
        return last
    features, grid = [each.copy() for each in last], _grid(view)
    for part in view.parts:
        outer = part.grown(MARGIN_CELLS, grid)
        fresh = backend.encode(view.picture[outer.slices(CELL_PX)])
        for whole, piece in zip(features, fresh, strict=True):
            steps = whole.shape[2] // grid[0]
            whole[..., *part.slices(steps)] = piece[..., *part.slices(steps, outer)]
    return features


def locate_in_view(
    backend: HostBackend[Features], view: View, clip: Sequence[Features], last: Peaks | None
) -> Peaks:
    """Give the peaks in the view's own pixels, strongest first."""
    if view.parts is None or last is None:
        return backend.locate(clip, view.size, MIN_SCORE)
    peaks, grid = last, _grid(view)
    for part in view.parts:
        outer = part.grown(MARGIN_CELLS, grid)
        start, end = np.reshape(outer, (2, 2)) * CELL_PX
        width, height = (np.minimum(end, view.size) - start).tolist()
        pieces = [[_cut(each, outer, grid) for each in features] for features in clip]
        fresh = backend.locate(pieces, (width, height), MIN_SCORE, part=True)
        peaks = _replaced(peaks, moved(fresh, start, 1.0), part)
    return peaks.select(np.argsort(-peaks.score, kind="stable"))


def moved(
    peaks: Peaks, corner: NDArray[np.generic] | float, scale: NDArray[np.float64] | float
) -> Peaks:
    """Give the peaks in a picture where theirs lies at `corner`, enlarged by `scale`."""
    foot = None if peaks.foot is None else np.add(corner, peaks.foot * scale)
    xy = np.add(corner, peaks.xy * scale)
    return replace(peaks, xy=xy, size=peaks.size * np.mean(scale), foot=foot)


def _grid(view: View) -> tuple[int, int]:
    return view.picture.shape[0] // CELL_PX, view.picture.shape[1] // CELL_PX


def _cut(feature: NDArray[np.float32], part: Part, grid: tuple[int, int]) -> NDArray[np.float32]:
    return feature[..., *part.slices(feature.shape[2] // grid[0])]


def _replaced(old: Peaks, fresh: Peaks, part: Part) -> Peaks:
    start, end = np.reshape(part, (2, 2)) * CELL_PX
    fresh = fresh.select(((fresh.xy >= start - _SLACK_PX) & (fresh.xy <= end + _SLACK_PX)).all(1))
    reach = _SAME_HEAD_SIZES * fresh.size
    doubled = (np.linalg.norm(old.xy[:, None] - fresh.xy, axis=2) < reach).any(1)
    old = old.select(~doubled & ((old.xy < start) | (old.xy > end)).any(1))
    columns = {name: each for name, each in vars(old).items() if each is not None}
    return Peaks(
        **{name: np.concatenate([each, vars(fresh)[name]]) for name, each in columns.items()}
    )
