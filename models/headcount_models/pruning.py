"""Fills a narrow ResNet from a trained wide one, so that it starts out seeing nearly the same.

In each block it keeps the inner channels that best stand in for the rest. It then fits the second
layer by least squares, which also makes up for the errors of the blocks before (He, Zhang and Sun,
2017).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.resnet import Block, ResNet18

_RIDGE = 1e-3
_PICTURES_AT_ONCE = 8


@torch.no_grad()
def prune(narrow: ResNet18, wide: ResNet18, pictures: Tensor) -> None:
    """`narrow` must hold all the weights of `wide` whose shapes are the same."""
    narrow.eval()
    wide.eval()
    own = theirs = [wide.stem(some) for some in torch.split(pictures, _PICTURES_AT_ONCE)]
    for block, original in zip(narrow.blocks, wide.blocks, strict=True):
        inner = [original.inner(each) for each in theirs]
        kept = _most_telling(inner, original, block.conv1.out_channels)
        for name in ("conv1", "bn1"):
            values = original.get_submodule(name).state_dict().items()
            chosen = {key: value[kept] if value.ndim else value for key, value in values}
            block.get_submodule(name).load_state_dict(chosen)
        sums = [original.summed(*pair) for pair in zip(theirs, inner, strict=True)]
        _fit_second_layer(block, original, own, sums)
        own, theirs = [block(each) for each in own], [each.relu() for each in sums]


def _most_telling(inner: list[Tensor], block: Block, count: int) -> list[int]:
    """Pick, one by one, the channel that explains most of what the block's output still lacks."""
    left = torch.cov(torch.cat([each.transpose(0, 1).flatten(1) for each in inner], 1)).double()
    filters = block.conv2.weight * (block.bn2.weight / _spread(block.bn2))[:, None, None, None]
    filters = filters.transpose(0, 1).flatten(1).double()
    effects, floor, kept = filters @ filters.T, 1e-6 * left.diag().mean(), list[int]()
    for _ in range(count):
        gains = (left @ effects * left).sum(1) / (left.diag() + floor)
        gains[kept] = -torch.inf
        kept.append(best := int(gains.argmax()))
        left = left - torch.outer(left[best], left[best]) / (left[best, best] + floor)
    return kept


def _fit_second_layer(
    block: Block, original: Block, inputs: list[Tensor], sums: list[Tensor]
) -> None:
    """Bring the block's output before its last ReLU as near to `sums` as it can come."""
    unknowns = block.conv2.weight[0].numel() + 1
    gram = torch.zeros(unknowns, unknowns, dtype=torch.float64)
    moments = gram.new_zeros(unknowns, block.conv2.out_channels)
    for features, wanted in zip(inputs, sums, strict=True):
        windows = functional.unfold(block.inner(features), 3, padding=1).transpose(0, 1).flatten(1)
        windows = functional.pad(windows, (0, 0, 0, 1), value=1)
        gram += windows @ windows.T
        moments += windows @ (wanted - block.downsample(features)).transpose(0, 1).flatten(1).T
    ridge = _RIDGE * (gram.diag() + _RIDGE * gram.diag().mean())
    solved = torch.linalg.solve(gram + ridge.diag(), moments).T.float()
    # The optimiser's steps suit filters of the original's size, so the rest goes into the gains.
    gains = solved[:, :-1].norm(dim=1) / original.conv2.weight.flatten(1).norm(dim=1)
    gains = gains.nan_to_num(1, 1).clamp_min(1e-6)
    block.conv2.weight.copy_((solved[:, :-1] / gains[:, None]).view(block.conv2.weight.shape))
    block.bn2.weight.copy_(gains * _spread(block.bn2))
    block.bn2.bias.copy_(solved[:, -1] + gains * block.bn2.get_buffer("running_mean"))


def _spread(norm: nn.BatchNorm2d) -> Tensor:
    return (norm.get_buffer("running_var") + norm.eps).sqrt()
