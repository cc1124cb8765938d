"""Runs the product's TensorRT compiler through the real torch-tensorrt wheel, up to the build.

python -m tests.rig.tensorrt_dry_run CACHE

The wheel's lowering, converter list, validators and partitioner are plain Python. They run here
with a blank in place of NVIDIA's `tensorrt` package, the wheel's native libraries hidden, and the
CPU for the GPU. That changes torch for good, so it needs a process of its own. It prints JSON.
"""

import inspect
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

from headcount.inference import self_check
from headcount.inference.loading import model_folder
from headcount.inference.torch_backend import TorchBackend
from headcount.inference.torch_embedder import TorchEmbedder
from headcount_export.engine_cache import EngineCache
from headcount_export.fixed_graphs import Buckets, halve
from headcount_models.embedders import load_for_inference
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import configure
from headcount_models.gnanet.network import GNANet

SMALL = Buckets(sizes=((352, 192),), batches=(2,))


class Blank(type):
    """Has every attribute, and each is a class of its own."""

    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(cls, name, Blank(name, (), {"__init__": lambda *_, **__: None}))
        return getattr(cls, name)


def import_without_libraries():
    module = {"__path__": [], "__file__": "tensorrt", "__loader__": None, "__package__": "tensorrt"}
    blank = sys.modules["tensorrt"] = Blank("tensorrt", (), module | {"__version__": "11.0.0"})
    blank.tensorrt = blank.tensorrt_rtx = blank
    torch._C._CudaDeviceProperties = blank.DeviceProperties
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_name = lambda: "one GPU"
    torch.cuda.get_device_capability = lambda *_: (8, 9)
    torch.cuda.mem_get_info = lambda: (1, 1)
    is_file = os.path.isfile
    with patch("os.path.isfile", lambda path: "libtorchtrt" not in str(path) and is_file(path)):
        import torch_tensorrt
    return torch_tensorrt


def stop_before_the_build(wheel, partitions):
    """Have `compile` give its lowered graph, and `save` store that."""
    real_compile, real_save, examples = wheel.dynamo.compile, wheel.save, []

    def fits(function, *arguments, **named):
        # Both functions would take any unknown keyword without a word.
        assert "kwargs" not in inspect.signature(function).bind(*arguments, **named).arguments

    def compile_dry(*arguments, **named):
        fits(real_compile, *arguments, **named)
        lowered = real_compile(*arguments, **named, dryrun=True)
        partitions.append([name for name, _ in lowered.named_children()])
        examples.append(tuple(named["arg_inputs"]))
        return lowered

    def save_lowered(lowered, path, **named):
        fits(real_save, lowered, path, **named)
        torch.export.save(torch.export.export(lowered, examples[-1]), path)

    wheel.dynamo.compile, wheel.save = compile_dry, save_lowered


class Unconvertible(torch.nn.Module):
    def forward(self, values):
        return (values.relu().lgamma(),)


def main(cache):
    partitions, report = [], {}
    stop_before_the_build(import_without_libraries(), partitions)
    from headcount_export.tensorrt_engines import TensorRTCompiler

    def built(case, work):
        partitions.clear()
        try:
            work()
            report[case] = list(partitions)
        except Exception as error:  # noqa: BLE001 - The tests judge it.
            report[case] = repr(error)

    compiler, folder = TensorRTCompiler(EngineCache(cache), "1"), model_folder("default")

    def rehearse(network, buckets, clip):
        backend = TorchBackend(halve(network), buckets, compiler, torch.contiguous_format)
        return list(backend.rehearse(clip))

    def shipped():
        results = rehearse(load_network(folder), SMALL, self_check.reference_clip())
        self_check.check(self_check.stored_reference(folder, "checkpoint"), results)

    def paper():
        clip = [picture[:16, :32] for picture in self_check.reference_clip()]
        network = GNANet(replace(configure("paper"), draws=1))
        rehearse(network.eval(), Buckets(((32, 16),), (1,)), clip)

    def embedder(architecture):
        source = model_folder("default", architecture)
        embed = TorchEmbedder(load_for_inference(source).half(), compiler)
        expected = self_check.stored_features(source, "checkpoint")
        self_check.check_features(expected, self_check.reference_features(source, embed))

    built("shipped", shipped)
    built("reid", lambda: embedder("reid"))
    built("acsiam", lambda: embedder("acsiam"))
    built("macn", lambda: embedder("macn"))
    built("paper", paper)
    built("unconvertible", lambda: compiler(Unconvertible(), (torch.ones(4),)))

    layer, example = torch.nn.Conv2d(1, 1, 1).requires_grad_(False), (torch.ones(1, 1, 2, 2),)
    built("first", lambda: compiler(layer, example))
    built("again", lambda: compiler(layer, example))
    built("shape", lambda: compiler(layer, (torch.ones(1, 1, 2, 3),)))
    layer.weight += 1
    built("weights", lambda: compiler(layer, example))
    torch.cuda.get_device_name = lambda: "another GPU"
    built("gpu", lambda: compiler(layer, example))
    sys.modules["tensorrt"].__version__ = "11.0.1"
    built("library", lambda: compiler(layer, example))
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
