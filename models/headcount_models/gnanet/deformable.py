"""Deformable attention (Zhu et al., Deformable DETR), which the paper compares with GNA (V-D)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.attention import Neighbourhood
from headcount_models.gnanet.config import GNANetConfig


class DeformableAttention(nn.Module):
    """Each query predicts where its keys lie and how much each counts. Nothing is drawn."""

    def __init__(self, config: GNANetConfig, frames: int) -> None:
        super().__init__()
        self._shape = frames, len(config.focuses), config.keys
        keys = frames * len(config.focuses) * config.keys
        self.offsets = nn.Conv2d(config.channels, 2 * keys, 1)
        self.logits = nn.Conv2d(config.channels, keys, 1, bias=False)
        # It starts near one fixed draw of GNA, with almost equal weights.
        nn.init.normal_(self.offsets.weight, std=1e-3)
        nn.init.normal_(self.logits.weight, std=1e-3)
        focuses = torch.tensor(config.focuses)[:, None, None]
        self.offsets.bias = nn.Parameter((torch.randn(*self._shape, 2) * focuses).flatten())

    def forward(self, query: Tensor, frames: Sequence[Tensor], _: Neighbourhood) -> Tensor:
        rows, columns = query.shape[2:]
        offsets = torch.unflatten(self.offsets(query).float(), 1, (*self._shape, 2))
        x = offsets[:, :, :, :, 0] + torch.arange(columns, device=query.device)
        y = offsets[:, :, :, :, 1] + torch.arange(rows, device=query.device)[:, None]
        places = torch.stack([(2 * x + 1) / columns - 1, (2 * y + 1) / rows - 1], -1)
        # One softmax over the keys of all frames, for each focus.
        logits = torch.unflatten(self.logits(query), 1, (self._shape[1], -1))
        weights = torch.unflatten(logits.softmax(2), 2, (len(frames), -1)) / self._shape[1]

        attended = torch.zeros_like(query)
        for index, frame in enumerate(frames):
            for focus in range(self._shape[1]):
                grid = places[:, index, focus].flatten(2, 3)
                values = functional.grid_sample(frame.float(), grid, "bilinear", "border", False)
                weighted = (values * weights[:, None, focus, index].flatten(3)).sum(2)
                attended = attended + torch.unflatten(weighted, 2, (rows, columns))
        return attended.to(query.dtype)
