"""Runs the product's TensorRT compiler through the real torch-tensorrt wheel, without a GPU.

python -m tests.rig.tensorrt_run CACHE

The wheel's lowering, converters, `save`, `load` and Python runtime are plain Python. They run here
on a stand-in for NVIDIA's `tensorrt` package, with the wheel's native libraries hidden and the CPU
for the GPU. That changes torch for good, so it needs a process of its own. It prints JSON: for each
case, how many engines were built, or the error.
"""

import inspect
import json
import os
import sys
import traceback
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch

from headcount.bundled import MODELS
from headcount.inference import self_check
from headcount.inference.torch_backend import TorchBackend
from headcount.inference.torch_embedder import TorchEmbedder
from headcount_export.engine_cache import EngineCache
from headcount_export.fixed_graphs import Buckets, FixedHead, halve
from headcount_models.embedders import load_for_inference
from headcount_models.folder import Manifest, architecture_of
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import configure
from headcount_models.gnanet.network import GNANet, grid_of
from tests.rig.tensorrt_stand_in import Builder, Runtime, trt


class Stream:
    cuda_stream = 0

    def __init__(self, device):
        pass


def import_on_the_stand_in():
    sys.modules["tensorrt"] = trt
    # The stand-in stores a network as a chain of its layers.
    sys.setrecursionlimit(20_000)
    gpu = SimpleNamespace(name="one GPU", major=8, minor=9)
    torch._C._CudaDeviceProperties = SimpleNamespace
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_properties = lambda *_: gpu
    torch.cuda.mem_get_info = lambda: (1, 1)
    torch.cuda.default_stream = torch.cuda.current_stream = torch.cuda.Stream = Stream
    torch.cuda.stream = nullcontext
    is_file = os.path.isfile
    with patch("os.path.isfile", lambda path: "libtorchtrt" not in str(path) and is_file(path)):
        import torch_tensorrt
    from torch_tensorrt.dynamo.runtime._TRTEngine import TRTEngine

    on_the_cpu = patch("torch.cuda.current_device", lambda: "cpu")
    TRTEngine.create_output_tensors = on_the_cpu(TRTEngine.create_output_tensors)
    torch_tensorrt.dynamo.compile = strict(torch_tensorrt.dynamo.compile)
    torch_tensorrt.save = strict(torch_tensorrt.save)
    return gpu


def strict(function):
    """The wheel's functions would take any unknown keyword without a word."""

    def checked(*arguments, **named):
        assert "kwargs" not in inspect.signature(function).bind(*arguments, **named).arguments
        return function(*arguments, **named)

    return checked


def check_gnanet(folder, compiler):
    network, buckets = halve(load_network(folder)), Buckets(((352, 192),), (2,))
    backend = TorchBackend(network, buckets, compiler, torch.contiguous_format)
    (found,) = backend.rehearse(self_check.reference_clip())
    self_check.check(self_check.stored_reference(folder, "checkpoint"), [found])


def check_embedder(folder, compiler):
    embed = TorchEmbedder(load_for_inference(folder).half(), compiler)
    expected = self_check.stored_features(folder, "checkpoint")
    self_check.check_features(expected, self_check.reference_features(folder, embed))


def check_paper(compiler):
    torch.manual_seed(0)
    network = halve(GNANet(replace(configure("paper"), draws=1))).eval().requires_grad_(False)
    pictures = (torch.from_numpy(self_check.reference_clip()[1][None, :16, :32]).half(),)
    features = network.encoder(*pictures)
    head = FixedHead(network, grid_of(features))
    contexts = tuple(torch.rand(features[0].shape).half() for _ in range(3))
    for module, inputs in [(network.encoder, pictures), (head, contexts)]:
        (wanted,), (found,) = module(*inputs), compiler(module, inputs)(*inputs)
        assert (found - wanted).abs().max() <= 0.02 * wanted.abs().max()


def one_of_each_network():
    """Shipped models that differ only in their weights take the same converters."""
    kinds = {}
    for folder in sorted(MODELS.iterdir()):
        kind = architecture_of(folder)
        kinds[Manifest.read(folder).config.backbone if kind == "gnanet" else kind] = folder
    del kinds["teacher"]  # It runs on torch alone.
    return kinds.values()


class Unconvertible(torch.nn.Module):
    def forward(self, values):
        return (values.relu().lgamma(),)


def main(cache):
    gpu, report = import_on_the_stand_in(), {}
    from headcount_export.tensorrt_engines import TensorRTCompiler

    def built(case, work, *arguments):
        Builder.engines_built = 0
        try:
            work(*arguments)
            report[case] = Builder.engines_built
        except Exception as error:  # noqa: BLE001 - The tests judge it.
            traceback.print_exc(-6)
            report[case] = str(error) or repr(error)

    compiler = TensorRTCompiler(EngineCache(cache), "1")
    for folder in one_of_each_network():
        check = check_gnanet if architecture_of(folder) == "gnanet" else check_embedder
        built(folder.name, check, folder, compiler)
    built("paper", check_paper, compiler)
    report["models"] = report.copy()
    built("unconvertible", compiler, Unconvertible(), (torch.ones(4),))

    layer, example = torch.nn.Conv2d(1, 1, 1).requires_grad_(False), (torch.ones(1, 1, 2, 2),)
    built("first", compiler, layer, example)
    with patch.object(Runtime, "has_memory", False):
        built("no memory", compiler, layer, example)
    built("again", compiler, layer, example)
    built("shape", compiler, layer, (torch.ones(1, 1, 2, 3),))
    layer.weight += 1
    built("weights", compiler, layer, example)
    gpu.name = "another GPU"
    built("gpu", compiler, layer, example)
    sys.modules["tensorrt"].__version__ = "11.0.1"
    built("library", compiler, layer, example)
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
