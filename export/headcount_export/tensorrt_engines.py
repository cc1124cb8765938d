"""Compiles graphs to TensorRT engines with torch-tensorrt."""

import logging
from collections.abc import Iterator
from pathlib import Path

import tensorrt
import torch
import torch_tensorrt
from torch import Tensor, nn

from headcount_export.engine_cache import EngineCache
from headcount_export.fixed_graphs import Graph

_log = logging.getLogger("headcount.engines")


class TensorRTCompiler:
    """A `Compiler`. `release` names the code that made the graphs.

    torch-tensorrt's own cache is not used, because its key leaves out the GPU.
    """

    def __init__(self, cache: EngineCache, release: str) -> None:
        self._cache, self._release = cache, release

    def __call__(self, module: nn.Module, example: tuple[Tensor, ...]) -> Graph:
        def build(path: Path) -> None:
            _log.info("building a TensorRT engine for %s", "×".join(map(str, example[0].shape)))
            # TensorRT 11 has no precision flag: the engine computes in the types of the graph.
            engine = torch_tensorrt.dynamo.compile(
                torch.export.export(module, example),
                arg_inputs=list(example),
                # Either default would leave operators in torch without a word.
                require_full_compilation=True,
                min_block_size=1,
            )
            torch_tensorrt.save(engine, str(path), retrace=False)

        return self._cache.fetch(self._key(module, example), build, _load)

    def _key(self, module: nn.Module, example: tuple[Tensor, ...]) -> Iterator[bytes]:
        libraries = [library.__version__ for library in (torch, torch_tensorrt, tensorrt)]
        gpu = torch.cuda.get_device_name(), torch.cuda.get_device_capability()
        inputs = [(tensor.shape, tensor.dtype) for tensor in example]
        yield repr((self._release, libraries, torch.version.cuda, gpu, inputs, module)).encode()
        for tensor in module.state_dict().values():
            yield tensor.cpu().numpy().tobytes()


def _load(path: Path) -> Graph:
    engine: Graph = torch_tensorrt.load(str(path)).module()
    return engine
