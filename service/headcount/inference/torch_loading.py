"""Puts a model folder's checkpoint on a device, and checks it there."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from headcount.inference import self_check
from headcount.inference.torch_backend import TorchBackend
from headcount.inference.torch_embedder import TorchEmbedder
from headcount_export.fixed_graphs import Buckets, Compiler, compile_in_torch, halve
from headcount_models.embedders import load_for_inference
from headcount_models.errors import HeadcountError
from headcount_models.folder import REFERENCE
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.peaks import Heads
from headcount_models.hardware import fit_torch_to_cores

_UNCOMPILED = Buckets(sizes=(), batches=(1,))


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
    # One source has no other to share a batch with.
    buckets = Buckets() if live else replace(Buckets(), batches=(1,))
    if engines:
        backend = TorchBackend(network, buckets, engines, torch.contiguous_format)
    else:
        backend = TorchBackend(network, buckets, compile_in_torch)
    # Compiling while cameras run would stall them all.
    if live:
        self_check.check(_expected(folder), backend.rehearse(self_check.reference_clip()))
    else:
        self_check.check(_expected(folder), [self_check.reference_heads(backend)])
    # One batch fills while another runs.
    return backend, 2 * max(buckets.batches)


def uncompiled_on_cuda(folder: Path) -> TorchBackend:
    backend = TorchBackend(halve(load_network(folder)).cuda(), _UNCOMPILED)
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
