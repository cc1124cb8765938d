"""Where a tile's keys lie: the paper's Gaussian (IV-A), and those it is compared with (V-D).

Each function gives the keys' (row, column) offsets from the tile's centre, as
(tiles, groups, keys, 2), and a bias on the logits, as (tiles, queries, groups, keys). The bias
makes the shared keys act as each query's own, and is 0 where a tile is one query.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.config import Sampling

Floats = NDArray[np.float32]

_DISK_FOCUSES = 3.0
# The paper pairs a 9×9 window with a focus of 5.
_WINDOW_FOCUSES = 0.8
_MASKED = np.float32(-1e4)


@dataclass(frozen=True)
class Request:
    """`centres` is (tiles, 2), `queries` their offsets in a tile, and `focus` is (groups, 1)."""

    grid: tuple[int, int]
    centres: Floats
    queries: Floats
    focus: Floats
    keys: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.centres), len(self.focus), self.keys


def _gaussian(request: Request, rng: np.random.Generator) -> tuple[Floats, Floats]:
    focus = request.focus
    # A tile's keys must cover the neighbourhoods of all its queries, so they spread wider.
    spread = np.sqrt(focus**2 + request.queries.var())
    offsets = rng.standard_normal((*request.shape, 2), dtype=np.float32) * spread[..., None]
    # Importance weights, log N(key; query, focus²) - log N(key; tile centre, spread²), less the
    # terms that are constant under a softmax.
    towards_query = np.einsum("qd,tgkd->tqgk", request.queries, offsets, optimize=True) / focus**2
    narrowing = (offsets**2).sum(-1) * (0.5 / focus**2 - 0.5 / spread**2)
    return offsets, towards_query - narrowing[:, None]


def _random(request: Request, rng: np.random.Generator) -> tuple[Floats, Floats]:
    cells = rng.integers(request.grid, size=(*request.shape, 2)).astype(np.float32)
    tiles, groups, keys = request.shape
    bias = np.zeros((tiles, len(request.queries), groups, keys), np.float32)
    return cells - request.centres[:, None, None], bias


def _disk(request: Request, rng: np.random.Generator) -> tuple[Floats, Floats]:
    radius = _DISK_FOCUSES * request.focus
    reach = (radius + np.hypot(*request.queries[0])) * np.sqrt(rng.random(request.shape))
    angle = rng.uniform(0, 2 * np.pi, request.shape)
    offsets = np.stack([reach * np.sin(angle), reach * np.cos(angle)], -1, dtype=np.float32)
    distance = np.linalg.norm(_from_each_query(request, offsets), axis=-1)
    return offsets, _MASKED * (distance > radius)


def _local(request: Request, _: np.random.Generator) -> tuple[Floats, Floats]:
    radius = np.rint(_WINDOW_FOCUSES * request.focus)
    reach = radius.max() + request.queries.max()
    side = np.arange(-reach, reach + 1, dtype=np.float32)
    window = np.stack(np.meshgrid(side, side), -1).reshape(-1, 2)
    offsets = np.broadcast_to(window, (*request.shape[:2], *window.shape))
    distance = np.abs(_from_each_query(request, offsets)).max(-1)
    return offsets, _MASKED * (distance > radius)


def _from_each_query(request: Request, offsets: Floats) -> Floats:
    return offsets[:, None] - request.queries[:, None, None]


# Deformable attention reads no draw.
NEIGHBOURHOODS: dict[Sampling, Callable[[Request, np.random.Generator], tuple[Floats, Floats]]] = {
    "gaussian": _gaussian,
    "random": _random,
    "disk": _disk,
    "local": _local,
    "deformable": _gaussian,
}
