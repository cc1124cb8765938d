"""Tells what became of the people who came up to a line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from headcount.analytics.lines import CLEARANCE_SIZES, across_and_along
from headcount.placement.paths import Path
from headcount.results import Direction
from headcount.settings.shapes import Line

Fate = Literal["crossed", "at_edge", "broken"]

# These are in head sizes: how near to the line a track must begin or end, how near to the picture's
# edge that makes it the edge's doing, and how far it must have gone across the line's direction.
_NEAR_LINE, _NEAR_EDGE, _ACROSS = 1.5, 2.0, 2.0
# A head leaves the top of the picture while the feet are still this far inside.
_BODY = 7.0


def fates(
    line: Line, paths: Iterable[Path], size: tuple[int, int], seen: NDArray[np.float64]
) -> dict[Direction, Counter[Fate]]:
    """`seen` is the analysed part of the picture: its top left and bottom right, in pixels."""
    counts: dict[Direction, Counter[Fate]] = {"in": Counter(), "out": Counter()}
    for path in paths:
        for way, fate in _fates(line, size, path, seen):
            counts[way][fate] += 1
    return counts


def _fates(
    line: Line, size: tuple[int, int], path: Path, seen: NDArray[np.float64]
) -> Iterator[tuple[Direction, Fate]]:
    heads, sizes = path.rows["xy"].astype(float), path.rows["size"]
    anchors = path.rows["foot"].astype(float) if line.anchor == "foot" else heads
    if began := bool(np.isfinite(path.origin[0])):
        anchors = np.vstack([anchors[0] + path.origin - heads[0], anchors])
        heads, sizes = np.vstack([path.origin, heads]), np.append(sizes[0], sizes)
    across_px, along = across_and_along(line, size, anchors)
    across = across_px / sizes
    clear = np.flatnonzero(abs(across) >= CLEARANCE_SIZES)
    crossed = clear[1:][np.diff(np.sign(across[clear])) != 0]
    for row in crossed:
        if 0 <= along[row] <= 1:
            yield "in" if across[row] > 0 else "out", "crossed"
    # One who has crossed may come back, so each tip is judged by its own stay on one side.
    stays = np.split(across, crossed)
    for tip in [0] * began + [-1] * path.has_ended:
        inside_px = min(*heads[tip] - seen[0], *seen[1] - heads[tip])
        at_edge = inside_px < _NEAR_EDGE * sizes[tip]
        at_top = line.anchor == "foot" and heads[tip][1] - seen[0][1] < _NEAR_EDGE * sizes[tip]
        is_near = abs(across[tip]) < _NEAR_LINE + (_BODY if at_top else 0)
        furthest = stays[tip][abs(stays[tip]).argmax()]
        came_up = abs(furthest) - abs(across[tip]) > _ACROSS
        if is_near and came_up and 0 <= along[tip] <= 1:
            # It went from the line to its side, or from its side to the line.
            is_inward = (furthest > 0) == (tip == 0)
            yield "in" if is_inward else "out", "at_edge" if at_edge else "broken"
