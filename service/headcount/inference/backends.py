"""Starts each back end on a model folder, and has it pass the self-check."""

from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from headcount.extras import needing_extra
from headcount.inference import self_check
from headcount.inference.backend import Backend, HostBackend
from headcount.inference.cores import CoreSharing
from headcount_export.onnx_runner import OnnxRunner, usable_cores
from headcount_models.gnanet.running import Runner

_ONNX_CUDA_WORKERS = 2


class Loaded(NamedTuple):
    """`workers` is how many frames at a time keep the back end busy."""

    backend: Backend[Any]
    workers: int


def onnxruntime_cpu(folder: Path, live: bool) -> Loaded:
    cores, wide = usable_cores(), OnnxRunner(folder)
    runner = CoreSharing(wide, OnnxRunner(folder, threads=1), cores) if live else wide
    return Loaded(_checked(folder, runner), cores)


def onnxruntime_cuda(folder: Path, live: bool) -> Loaded:
    return Loaded(_checked(folder, OnnxRunner(folder, cuda=True)), _ONNX_CUDA_WORKERS)


def torch_cpu(folder: Path, live: bool) -> Loaded:
    with needing_extra("train"):
        from headcount.inference import torch_loading
    return Loaded(torch_loading.on_cpu(folder), 1)


def torch_cuda(folder: Path, live: bool) -> Loaded:
    with needing_extra("train"):
        from headcount.inference import torch_loading
    return Loaded(*torch_loading.on_cuda(folder, live=live))


def tensorrt(folder: Path, live: bool) -> Loaded:
    with needing_extra("tensorrt"):
        from headcount.inference import torch_loading
        from headcount_export.engine_cache import EngineCache
        from headcount_export.tensorrt_engines import TensorRTCompiler
    compiler = TensorRTCompiler(EngineCache(engine_folder()), version("headcount"))
    return Loaded(*torch_loading.on_cuda(folder, compiler, live=live))


def engine_folder() -> Path:
    return user_cache_path("headcount") / "engines"


def _checked(folder: Path, runner: Runner[Any]) -> Backend[Any]:
    backend = HostBackend(runner)
    expected = self_check.stored_reference(folder, "graphs")
    self_check.check(expected, [self_check.reference_heads(backend)])
    return backend
