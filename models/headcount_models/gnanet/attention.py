"""Multi-focus Gaussian neighbourhood attention (paper, section IV-A)."""

from typing import NamedTuple

import torch
from torch import Tensor


class Neighbourhood(NamedTuple):
    """One GNA's part of a `sampling.Draw`, as tensors."""

    queries: Tensor
    restore: Tensor
    keys: Tensor
    bias: Tensor


def attend(query: Tensor, source: Tensor, neighbourhood: Neighbourhood) -> Tensor:
    """Attend from each query cell to its sampled keys, which are also the values.

    Args:
        query: (batch, cells, channels).
        source: (batch, frames * cells, channels).
        neighbourhood: Which cells of `source` each tile of queries sees.

    Returns:
        (batch, cells, channels), the mean over focuses and Monte Carlo draws.
    """
    groups, keys_per_group = neighbourhood.keys.shape[1:]
    tiles = _gather(query * query.shape[-1] ** -0.5, neighbourhood.queries)
    keys = _gather(source, neighbourhood.keys.flatten(1))
    logits = torch.unflatten(tiles @ keys.transpose(2, 3), 3, (groups, keys_per_group))
    weights = (logits + neighbourhood.bias).softmax(-1).flatten(3)
    # One product sums over keys and groups alike; the division makes that the groups' mean.
    attended: Tensor = (weights @ keys).flatten(1, 2) / groups
    return attended.index_select(1, neighbourhood.restore)


def _gather(cells: Tensor, index: Tensor) -> Tensor:
    # TensorRT converts index_select for dynamic shapes, and not gather.
    return torch.unflatten(cells.index_select(1, index.flatten()), 1, index.shape)
