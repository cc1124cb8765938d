"""Starts each back end on a model folder, and has it pass the self-check."""

import logging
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
from headcount_export.cell_runner import CellRunner, can_run_by_cell
from headcount_export.graph_choice import GraphChoice
from headcount_export.onnx_runner import OnnxEmbedder, OnnxRunner
from headcount_models.cores import usable_cores
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, Manifest
from headcount_models.gnanet.running import Runner
from headcount_models.patches import Embed

if TYPE_CHECKING:
    from headcount_export.fixed_graphs import Compiler

_log = logging.getLogger(__name__)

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


def _graph_choice() -> GraphChoice:
    return GraphChoice(user_cache_path("headcount") / "graphs")


def _onnxruntime_cpu(folder: Path, live: bool) -> Loaded:
    cores = usable_cores()

    def sharing(runner: Callable[..., Any]) -> Any:
        return CoreSharing(runner(), runner(threads=1), cores) if live and cores > 1 else runner()

    def start(graphs: tuple[Path, Path]) -> Backend[Any]:
        backend = _checked(folder, sharing(partial(OnnxRunner, folder, graphs=graphs)))
        if not can_run_by_cell(Manifest.read(folder).config):
            return backend
        try:
            by_cell = sharing(partial(CellRunner, folder, _graph_choice().by_cell(folder, graphs)))
            found = self_check.reference_heads_by_cell(HostBackend(backend.runner, by_cell))
            self_check.check(self_check.stored_reference(folder, "graphs"), [found])
        except Exception as error:  # noqa: BLE001 - Another exporter's graphs may fail in any way.
            _log.warning("%s: economy will compute whole pictures: %r", folder, error)
            return backend
        return HostBackend(backend.runner, by_cell)

    try:
        return Loaded(start(_graph_choice().for_gnanet(folder)), cores)
    except self_check.DisagreementError:
        # The stored graphs are what the reference was made with.
        return Loaded(start((folder / ENCODER_GRAPH, folder / HEAD_GRAPH)), cores)


def _onnxruntime_cuda(folder: Path, live: bool) -> Loaded:
    runner = OnnxRunner(folder, cuda=True)
    try:
        return Loaded(_checked(folder, runner), _ONNX_CUDA_WORKERS)
    except self_check.DisagreementError:
        # In float16 a graph may be nearer to the checkpoint than to its own int8 form.
        return Loaded(_checked(folder, runner, "checkpoint"), _ONNX_CUDA_WORKERS)


def _checked(
    folder: Path, runner: Runner[Any], form: self_check.Form = "graphs"
) -> HostBackend[Any]:
    backend = HostBackend(runner)
    expected = self_check.stored_reference(folder, form)
    self_check.check(expected, [self_check.reference_heads(backend)])
    return backend


def _onnxruntime_embedder(folder: Path, live: bool, *, cuda: bool = False) -> Embed:
    def start(graph: Path, form: self_check.Form = "graphs") -> Embed:
        # A few small patches are not worth taking a core from another camera.
        embed = OnnxEmbedder(graph, threads=1 if live else None, cuda=cuda)
        expected = self_check.stored_features(folder, form)
        self_check.check_features(expected, self_check.reference_features(folder, embed))
        return embed

    stored = folder / ENCODER_GRAPH
    try:
        return start(stored if cuda else _graph_choice().for_embedder(folder))
    except self_check.DisagreementError:
        return start(stored, "checkpoint" if cuda else "graphs")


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


def start_beside(name: str, device: str, folder: Path) -> tuple[str, Backend[Any]]:
    """Start a GNANet beside one that runs on this back end, and name the back end that it got.

    Compiling would stall the cameras, so in the place of TensorRT it gets plain torch.
    """
    if device == "cpu" or name == "onnxruntime":
        return name, BACKENDS[name, device].gnanet(folder, True).backend
    from headcount.inference import torch_loading

    return "torch", torch_loading.uncompiled_on_cuda(folder)


# By name and device, from the fastest.
BACKENDS = {
    ("tensorrt", "cuda"): Starters(_tensorrt, _tensorrt_embedder),
    ("torch", "cuda"): Starters(_torch_cuda, partial(_torch_embedder, cuda=True)),
    ("onnxruntime", "cuda"): Starters(_onnxruntime_cuda, partial(_onnxruntime_embedder, cuda=True)),
    ("onnxruntime", "cpu"): Starters(_onnxruntime_cpu, _onnxruntime_embedder),
    ("torch", "cpu"): Starters(_torch_cpu, _torch_embedder),
}
