"""Puts a model folder's checkpoint on a device, and checks it there."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from platformdirs import user_cache_path

from headcount.inference import self_check
from headcount.inference.camera_sizes import CameraSizes
from headcount.inference.torch_backend import TorchBackend
from headcount.inference.torch_embedder import TorchEmbedder
from headcount_export.fixed_graphs import Buckets, Compiler, Size, compile_in_torch, halve
from headcount_models.cores import usable_cores
from headcount_models.embedders import load_for_inference
from headcount_models.errors import HeadcountError
from headcount_models.folder import REFERENCE
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.peaks import Heads
from headcount_models.hardware import fit_torch_to_cores

_UNCOMPILED = Buckets(sizes=(), batches=(1,))
# A batch needs about 70 bytes for each pixel, and each size's engines keep theirs. This leaves the
# largest batch of each size under a tenth of the GPU's memory.
_GPU_BYTES_PER_BATCH_PX = 800
_MAX_WORKERS = 8


def in_float(folder: Path) -> TorchBackend:
    """Give the unchecked back end whose heads are the reference for the checkpoint."""
    fit_torch_to_cores()
    return TorchBackend(load_network(folder), _UNCOMPILED)


def on_cpu(folder: Path) -> TorchBackend:
    backend = in_float(folder)
    self_check.check(_expected(folder), [self_check.reference_heads(backend)])
    return backend


def on_cuda(
    folder: Path, engines: Compiler | None = None, *, live: bool
) -> tuple[TorchBackend, int]:
    """Give the back end and its workers. Without `engines`, torch compiles the graphs."""
    _require_cuda()
    fit_torch_to_cores()
    network = halve(load_network(folder)).cuda()
    compiler = engines or compile_in_torch
    layout = torch.contiguous_format if engines else torch.channels_last
    clip = self_check.reference_clip()
    if not live:
        # One source shares no batch, and its results must not depend on what ran before it.
        backend = TorchBackend(network, Buckets(batches=(1,)), compiler, layout)
        self_check.check(_expected(folder), [next(backend.rehearse(clip))])
        return backend, 1
    cameras = CameraSizes(user_cache_path("headcount") / "camera-sizes.json")
    sizes = tuple(dict.fromkeys([*Buckets.sizes, *cameras.remembered()]))
    backend = TorchBackend(network, _fitting_the_gpu(sizes), compiler, layout, cameras.note)
    # Compiling while cameras run would stall them all.
    self_check.check(_expected(folder), backend.rehearse(clip))
    # While one batch is on the GPU, other threads scale the next ones and track the last.
    return backend, min(usable_cores() + 1, _MAX_WORKERS)


def uncompiled_on_cuda(folder: Path) -> TorchBackend:
    backend = TorchBackend(halve(load_network(folder)).cuda(), _fitting_the_gpu(()))
    self_check.check(_expected(folder), [self_check.reference_heads(backend)])
    return backend


def embedder(folder: Path, engines: Compiler | None = None, *, cuda: bool) -> TorchEmbedder:
    """Without `engines` it is not compiled: its time is small beside GNANet's."""
    fit_torch_to_cores()
    embed = TorchEmbedder(load_for_inference(folder))
    expected: NDArray[np.floating]
    if (folder / REFERENCE).exists():
        expected = self_check.stored_features(folder, "checkpoint")
    else:
        expected = self_check.reference_features(folder, embed)
    if cuda:
        _require_cuda()
        embed = TorchEmbedder(load_for_inference(folder).half().cuda(), engines)
    self_check.check_features(expected, self_check.reference_features(folder, embed))
    return embed


def _fitting_the_gpu(sizes: tuple[Size, ...]) -> Buckets:
    _, memory_bytes = torch.cuda.mem_get_info()
    return Buckets(sizes, max_batch_px=memory_bytes / _GPU_BYTES_PER_BATCH_PX)


def _require_cuda() -> None:
    if not torch.cuda.is_available():
        raise HeadcountError(
            f"torch {torch.__version__} finds no GPU; install a CUDA build that suits the driver"
        )


def _expected(folder: Path) -> Heads:
    """A folder that was never exported stores no reference, so one is made."""
    if (folder / REFERENCE).exists():
        return self_check.stored_reference(folder, "checkpoint")
    return self_check.reference_heads(in_float(folder))
