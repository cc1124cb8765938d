"""Where, and in what precision, a network trains."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from headcount_models.cores import usable_cores

_MAX_LOADER_WORKERS = 16


def fit_torch_to_cores() -> None:
    """torch knows nothing of a container's CPU limit. A lower OMP_NUM_THREADS stands."""
    if torch.get_num_threads() > usable_cores():
        torch.set_num_threads(usable_cores())


class Hardware:
    """A GPU if there is one, in bfloat16 where that is native. Emulating it is slow."""

    def __init__(self, *, cpu: bool = False, bfloat16: bool = True) -> None:
        fit_torch_to_cores()
        if not cpu and torch.cuda.is_available():
            self.device = torch.device("cuda")
            native = bool(torch.cuda.is_bf16_supported(including_emulation=False))
        else:
            self.device = torch.device("cpu")
            native = bool(torch.cpu._is_avx512_bf16_supported())
        # On a CPU, the network itself keeps every core busy.
        spare_cores = min(usable_cores() - 1, _MAX_LOADER_WORKERS)
        self.loader_workers = spare_cores if self.device.type == "cuda" else 0
        self._bfloat16 = bfloat16 and native
        self.dtype = torch.bfloat16 if self._bfloat16 else torch.float32

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def tensor(self, values: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def autocast(self) -> torch.autocast:
        # The cache would hand weights that were cast without gradients to a pass that needs them.
        return torch.autocast(self.device.type, torch.bfloat16, self._bfloat16, cache_enabled=False)

    @torch.no_grad()
    def embed(self, network: nn.Module, patches: NDArray[np.uint8]) -> NDArray[np.float32]:
        with self.autocast():
            features: Tensor = network(self.tensor(patches))
        return features.float().cpu().numpy()
