"""Runs the re-ID, ACSiam or MACN network on the torch and TensorRT back ends."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from headcount.inference.torch_device import DeviceQueue
from headcount_export.fixed_graphs import Compiler, Graph

# Graphs have a fixed batch, which repeats fill up.
_COMPILED_BATCH = 4


class _AsGraph(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, patches: Tensor) -> tuple[Tensor]:
        return (self.network(patches),)


class TorchEmbedder:
    """An `Embed`, for a network on its device and in its precision."""

    def __init__(self, network: nn.Module, compiler: Compiler | None = None) -> None:
        self._module, self._compiler = _AsGraph(network), compiler
        self._weights = next(network.parameters())
        self._graphs: dict[torch.Size, Graph] = {}
        self._device = DeviceQueue(self._weights.device)

    @torch.no_grad()
    def __call__(self, patches: NDArray[np.uint8]) -> NDArray[np.float32]:
        features: Tensor
        with self._device.turn():
            pixels = torch.from_numpy(patches).to(self._weights.device).to(self._weights.dtype)
            if self._compiler:
                batches = torch.split(pixels, _COMPILED_BATCH)
                features = torch.cat([self._compiled(self._compiler, each) for each in batches])
            else:
                (features,) = self._module(pixels)
            return features.cpu().numpy()

    def _compiled(self, compiler: Compiler, rows: Tensor) -> Tensor:
        batch = torch.cat([rows, *[rows[:1]] * (_COMPILED_BATCH - len(rows))])
        if batch.shape not in self._graphs:
            self._graphs[batch.shape] = compiler(self._module, (batch,))
        return self._graphs[batch.shape](batch)[0][: len(rows)].clone()
