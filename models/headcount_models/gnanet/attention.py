"""Multi-focus Gaussian neighbourhood attention (paper, section IV-A)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Neighbourhood(NamedTuple):
    """One GNA's part of a `sampling.Draw`, as tensors."""

    queries: Tensor
    restore: Tensor
    keys: Tensor
    bias: Tensor


class SampledAttention(nn.Module):
    """`attend` for (batch, channels, rows, columns) grids. It has no weights."""

    def forward(
        self, query: Tensor, frames: Sequence[Tensor], neighbourhood: Neighbourhood
    ) -> Tensor:
        source = torch.cat([_to_cells(frame) for frame in frames], 1)
        cells = attend(_to_cells(query), source, neighbourhood)
        return torch.unflatten(cells, 1, query.shape[2:]).permute(0, 3, 1, 2)


def attend(query: Tensor, source: Tensor, neighbourhood: Neighbourhood) -> Tensor:
    """Attend from each query cell to its sampled keys, which are also the values.

    Args:
        query: (batch, cells, channels).
        source: (batch, frames * cells, channels).
        neighbourhood: Which cells of `source` each tile of queries sees.

    Returns:
        (batch, cells, channels), the mean over focuses and Monte Carlo draws.
    """
    queries, restore, keys, bias = neighbourhood
    tiles = _gather(query * query.shape[-1] ** -0.5, queries)
    groups = keys.shape[1]
    # Where each query has keys of its own, gathering all groups at once takes gigabytes.
    step = 1 if queries.shape[1] == 1 else groups
    total = _sum_of_groups(tiles, source, keys[:, :step], bias[:, :, :step])
    for group in range(step, groups):
        one = slice(group, group + 1)
        total = total + _sum_of_groups(tiles, source, keys[:, one], bias[:, :, one])
    return (total.flatten(1, 2) / groups).index_select(1, restore)


def _sum_of_groups(tiles: Tensor, source: Tensor, index: Tensor, bias: Tensor) -> Tensor:
    """Each group has its own softmax, and one product then sums over keys and groups alike."""
    keys = _gather(source, index.flatten(1))
    logits = torch.unflatten(tiles @ keys.transpose(2, 3), 3, index.shape[1:])
    attended: Tensor = (logits + bias).softmax(-1).flatten(3) @ keys
    return attended


def _gather(cells: Tensor, index: Tensor) -> Tensor:
    # TensorRT converts index_select for dynamic shapes, and not gather.
    return torch.unflatten(cells.index_select(1, index.flatten()), 1, index.shape)


def _to_cells(grid: Tensor) -> Tensor:
    return grid.permute(0, 2, 3, 1).flatten(1, 2)
