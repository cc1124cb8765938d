"""The optimiser of the compact presets."""

import torch
from torch import Tensor, nn

_BACKBONE_RATE = 1e-3
_RATE = 3e-3
_WEIGHT_DECAY = 0.05


def adamw(
    network: nn.Module, factor: float, backbone_rate: float = _BACKBONE_RATE
) -> torch.optim.Optimizer:
    """`factor` scales the peak learning rates."""
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = factor * (backbone_rate if ".backbone." in name else _RATE)
        decay = _WEIGHT_DECAY if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        betas=(0.9, 0.99),
        fused=True,
    )
