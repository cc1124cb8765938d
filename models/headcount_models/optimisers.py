"""The optimisers of the compact presets. `factor` scales their peak learning rates."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from headcount_models.hardware import Hardware

_BACKBONE_RATE = 1e-3
_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_BETAS = 0.9, 0.99
# Muon's figures are from Jordan and others (2024), and its scale from Liu and others (2025).
_MOMENTUM = 0.95
_POLYNOMIAL, _ROUNDS = (3.4445, -4.775, 2.0315), 5
_ADAMW_RMS = 0.2


def adamw(
    network: nn.Module, factor: float, backbone_rate: float = _BACKBONE_RATE
) -> torch.optim.Optimizer:
    return torch.optim.AdamW(_groups(network, factor, backbone_rate), betas=_BETAS, fused=True)


def _groups(network: nn.Module, factor: float, backbone_rate: float) -> list[dict[str, Any]]:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = factor * (backbone_rate if ".backbone." in name else _RATE)
        decay = _WEIGHT_DECAY if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    return [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()]


class Muon(torch.optim.AdamW):
    """Steps filters along their orthogonalised momentum. The last layer and all else go by AdamW.

    torch's own Muon takes neither filters nor biases.
    """

    def __init__(self, network: nn.Module, factor: float) -> None:
        super().__init__(_groups(network, factor, _RATE), betas=_BETAS, fused=True)
        filters = [each for each in network.parameters() if each.ndim == 4]
        self._inner, self._dtype = set(filters[:-1]), Hardware().dtype
        self.register_step_pre_hook(lambda *_: self._step_filters())

    @torch.no_grad()
    def _step_filters(self) -> None:
        for group in self.param_groups:
            for filters in group["params"]:
                if filters in self._inner and filters.grad is not None:
                    # AdamW passes over what has no gradient.
                    gradient, filters.grad = filters.grad, None
                    state = self.state[filters]
                    if not state:
                        state.update(step=torch.tensor(0.0), exp_avg=torch.zeros_like(filters))
                    momentum = state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM)
                    ahead = gradient.lerp_(momentum, _MOMENTUM).to(self._dtype)
                    filters.mul_(1 - group["lr"] * group["weight_decay"])
                    filters.sub_(orthogonalised(ahead), alpha=group["lr"])


def orthogonalised(filters: Tensor) -> Tensor:
    """Make their singular values about equal, at the size of an AdamW step, by Newton-Schulz."""
    last = filters.movedim(1, -1)
    matrix, (linear, cubic, quintic) = last.flatten(1), _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    scale = _ADAMW_RMS * math.sqrt(max(matrix.shape))
    return torch.movedim((scale * matrix).view(last.shape), -1, 1)
