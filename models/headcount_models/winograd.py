"""A 3×3 convolution by Winograd's F(4×4, 3×3) (Lavin and Gray, 2016), to train faster on a CPU.

It takes a quarter of the multiplications of torch's own, in both directions, and agrees with it to
about one part in 100,000.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_TILE = 4
_WINDOW = 6
# With fewer, moving the tiles about costs what the multiplications save.
_MIN_CHANNELS = 128


def _in_two_dimensions(rows: list[list[float]]) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


_INPUT = _in_two_dimensions(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_FILTER = _in_two_dimensions(
    [
        [1 / 4, 0, 0],
        [-1 / 6, -1 / 6, -1 / 6],
        [-1 / 6, 1 / 6, -1 / 6],
        [1 / 24, 1 / 12, 1 / 6],
        [1 / 24, -1 / 12, 1 / 6],
        [0, 0, 1],
    ]
)
_OUTPUT = _in_two_dimensions(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def is_quicker(conv: nn.Conv2d, features: Tensor) -> bool:
    return (
        features.requires_grad
        and features.is_cpu
        and not torch.is_autocast_enabled("cpu")
        and (conv.kernel_size, conv.stride) == ((3, 3), (1, 1))
        and min(conv.in_channels, conv.out_channels) >= _MIN_CHANNELS
        and not any(side % _TILE for side in features.shape[2:])
    )


def convolve(features: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
    convolved: Tensor = _Convolution.apply(features, filters, bias)  # type: ignore[no-untyped-call]
    return convolved


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
        windows = _windows(features)
        ctx.save_for_backward(windows, filters)
        return _assembled(windows @ _spread(filters).mT, features).add_(bias[:, None, None])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        windows, filters = ctx.saved_tensors
        to_features = _assembled(_windows(gradient) @ _spread(filters.flip(2, 3)), gradient)
        tiles = _transformed(_OUTPUT.T, gradient.permute(0, 2, 3, 1), _TILE)
        to_filters = (tiles.mT @ windows).flatten(1).T @ _FILTER
        return to_features, to_filters.view(filters.shape), gradient.sum((0, 2, 3))


def _spread(filters: Tensor) -> Tensor:
    return (_FILTER @ filters.permute(2, 3, 0, 1).reshape(9, -1)).view(-1, *filters.shape[:2])


def _windows(features: Tensor) -> Tensor:
    padded = functional.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    return _transformed(_INPUT, padded, _WINDOW)


def _transformed(matrix: Tensor, cells: Tensor, side: int) -> Tensor:
    """Take (batch, rows, columns, channels) to (36, tiles, channels)."""
    squares = cells.unfold(1, side, _TILE).unfold(2, side, _TILE).permute(4, 5, 0, 1, 2, 3)
    return (matrix @ squares.reshape(side**2, -1)).view(len(matrix), -1, cells.shape[3])


def _assembled(products: Tensor, like: Tensor) -> Tensor:
    batch, _, rows, columns = like.shape
    tiles = _OUTPUT @ products.flatten(1)
    tiles = tiles.view(_TILE, _TILE, batch, rows // _TILE, columns // _TILE, -1)
    whole = torch.empty(batch, tiles.shape[5], rows, columns, memory_format=torch.channels_last)
    squares = whole.permute(0, 2, 3, 1).unfold(1, _TILE, _TILE).unfold(2, _TILE, _TILE)
    squares.permute(4, 5, 0, 1, 2, 3).copy_(tiles)
    return whole
