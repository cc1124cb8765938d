"""Runs a GNANet in torch, picture by picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.network import Features, GNANet, grid_of
from headcount_models.gnanet.sampling import inference_draw


class TorchRunner:
    """A `Runner` for a network in evaluation mode, on whichever device holds it."""

    def __init__(self, network: GNANet) -> None:
        self._network = network

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_network(folder))

    @torch.no_grad()
    def encode(self, picture: NDArray[np.uint8]) -> Features:
        device = next(self._network.parameters()).device
        features: Features = self._network.encoder(torch.tensor(picture[None], device=device))
        return features

    @torch.no_grad()
    def maps(self, clip: Sequence[Features]) -> NDArray[np.float32]:
        draw = inference_draw(self._network.config, grid_of(clip[1]))
        maps: torch.Tensor = self._network(clip, draw)
        return maps[0].cpu().contiguous().numpy()
