"""Starts each back end on a model folder, and has it pass the self-check."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from platformdirs import user_cache_path

from headcount.extras import needing_extra
from headcount.inference import self_check
from headcount.inference.backend import Backend, HostBackend
from headcount.inference.cores import CoreSharing
from headcount_export.onnx_runner import OnnxEmbedder, OnnxRunner, usable_cores
from headcount_models.folder import ENCODER_GRAPH
from headcount_models.gnanet.running import Runner
from headcount_models.patches import Embed

if TYPE_CHECKING:
    from headcount_export.fixed_graphs import Compiler

_ONNX_CUDA_WORKERS = 2


class Loaded(NamedTuple):
    """`workers` is how many frames at a time keep the back end busy."""

    backend: Backend[Any]
    workers: int


class Starters(NamedTuple):
    """Each takes a model folder, and whether it is to serve live cameras."""

    gnanet: Callable[[Path, bool], Loaded]
    embedder: Callable[[Path, bool], Embed]


def engine_folder() -> Path:
    return user_cache_path("headcount") / "engines"


def _onnxruntime_cpu(folder: Path, live: bool) -> Loaded:
    cores, wide = usable_cores(), OnnxRunner(folder)
    runner = CoreSharing(wide, OnnxRunner(folder, threads=1), cores) if live else wide
    return Loaded(_checked(folder, runner), cores)


def _onnxruntime_cuda(folder: Path, live: bool) -> Loaded:
    return Loaded(_checked(folder, OnnxRunner(folder, cuda=True)), _ONNX_CUDA_WORKERS)


def _checked(folder: Path, runner: Runner[Any]) -> Backend[Any]:
    backend = HostBackend(runner)
    expected = self_check.stored_reference(folder, "graphs")
    self_check.check(expected, [self_check.reference_heads(backend)])
    return backend


def _onnxruntime_embedder(folder: Path, live: bool, *, cuda: bool = False) -> Embed:
    # A few small patches are not worth taking a core from another camera.
    embed = OnnxEmbedder(folder / ENCODER_GRAPH, threads=1 if live else None, cuda=cuda)
    expected = self_check.stored_features(folder, "graphs")
    self_check.check_features(expected, self_check.reference_features(folder, embed))
    return embed


def _torch_cpu(folder: Path, live: bool) -> Loaded:
    with needing_extra("train"):
        from headcount.inference import torch_loading
    return Loaded(torch_loading.on_cpu(folder), 1)


def _torch_cuda(folder: Path, live: bool) -> Loaded:
    with needing_extra("train"):
        from headcount.inference import torch_loading
    return Loaded(*torch_loading.on_cuda(folder, live=live))


def _torch_embedder(folder: Path, live: bool, *, cuda: bool = False) -> Embed:
    with needing_extra("train"):
        from headcount.inference import torch_loading
    return torch_loading.embedder(folder, cuda=cuda)


def _engines() -> "Compiler":
    with needing_extra("tensorrt"):
        from headcount_export.engine_cache import EngineCache
        from headcount_export.tensorrt_engines import TensorRTCompiler
    return TensorRTCompiler(EngineCache(engine_folder()), version("headcount"))


def _tensorrt(folder: Path, live: bool) -> Loaded:
    with needing_extra("tensorrt"):
        from headcount.inference import torch_loading
    return Loaded(*torch_loading.on_cuda(folder, _engines(), live=live))


def _tensorrt_embedder(folder: Path, live: bool) -> Embed:
    with needing_extra("tensorrt"):
        from headcount.inference import torch_loading
    return torch_loading.embedder(folder, _engines(), cuda=True)


# By name and device, from the fastest.
BACKENDS = {
    ("tensorrt", "cuda"): Starters(_tensorrt, _tensorrt_embedder),
    ("torch", "cuda"): Starters(_torch_cuda, partial(_torch_embedder, cuda=True)),
    ("onnxruntime", "cuda"): Starters(_onnxruntime_cuda, partial(_onnxruntime_embedder, cuda=True)),
    ("onnxruntime", "cpu"): Starters(_onnxruntime_cpu, _onnxruntime_embedder),
    ("torch", "cpu"): Starters(_torch_cpu, _torch_embedder),
}
