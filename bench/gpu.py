"""Measures a GNANet on CUDA: its parity with the CPU, and clips a second by batch size.

python -m bench.gpu

It needs only torch, numpy and safetensors, and not even headcount installed. A clip is what one
frame of a running camera costs: its copy to the GPU, the encoder, the clip head, and the search for
peaks. Decoding, scaling and tracking are left out.
"""

import argparse
import runpy
import sys
import time
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

ROOT = Path(__file__).parents[1]
sys.path += [str(ROOT / "models"), str(ROOT / "export")]

from headcount_export.engine_cache import EngineCache
from headcount_export.fixed_graphs import FixedHead, Graph, compile_in_torch, halve
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import CLIP_INTERVAL_S
from headcount_models.gnanet.device_peaks import find_maxima
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.network import grid_of

# Importing the package would import all that the service needs.
BUNDLED = runpy.run_path(ROOT / "service/headcount/bundled/__init__.py")
# The self-check's clip, decoded, because none of the three libraries reads a JPEG.
CLIP = Path(__file__).with_name("reference_clip.npz")
WAYS = ("eager", "compiled", "cuda-graphs", "tensorrt")
CLEAR_HEAT = 0.3
MIN_FOUND_SHARE = 0.95
MAX_HEAT_ERROR = 0.05


def scene(width, height):
    """Give three frames of that size, tiled with the walkers of the reference clip."""
    frames = np.load(CLIP)["frames"]
    repeats = -(-height // frames.shape[1]), -(-width // frames.shape[2]), 1
    return [pad(np.tile(frame, repeats)[:height, :width]) for frame in frames]


@dataclass
class Runner:
    """The two graphs that the service compiles. Features are of the kind of `weights`."""

    weights: torch.Tensor
    layout: torch.memory_format
    encoder: Graph
    head: Graph | None = None

    @classmethod
    def eager(cls, network, layout, pictures):
        runner = cls(next(network.encoder.parameters()), layout, network.encoder)
        return replace(runner, head=FixedHead(network, grid_of(runner.encode(pictures))))

    def compiled(self, compiler, pictures):
        encoder = compiler(self.encoder, (self.pixels(pictures),))
        head = compiler(self.head, self.head_inputs([self.encode(pictures)] * 3))
        return replace(self, encoder=encoder, head=head)

    def pixels(self, pictures):
        return torch.from_numpy(pictures).to(self.weights.device).to(self.weights.dtype)

    def encode(self, pictures):
        return self.encoder(self.pixels(pictures))

    def head_inputs(self, clip):
        inputs = *(features[0] for features in clip), *clip[1][1:]
        return tuple(each.clone(memory_format=self.layout) for each in inputs)

    def maps(self, clip):
        return self.head(*self.head_inputs(clip))[0]


def in_cuda_graph(graph, example):
    """A `Compiler` that records the kernels of a call, and replays them with one launch."""
    inputs, side = tuple(each.clone() for each in example), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            graph(*inputs)
    torch.cuda.current_stream().wait_stream(side)
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        outputs = graph(*inputs)

    def replay(*given):
        for fixed, each in zip(inputs, given, strict=True):
            fixed.copy_(each)
        recording.replay()
        return tuple(each.clone() for each in outputs)

    return replay


def parity(maps, reference, size):
    """Count the CPU's clear peaks with a peak beside them, and all. Give the heat's error too."""
    (found,), (wanted,) = (find_maxima(each, size, CLEAR_HEAT) for each in (maps, reference))
    heat, right = (each[0, 0].sigmoid().numpy() for each in (maps, reference))
    clear = wanted.cells[:, right[tuple(wanted.cells)] >= CLEAR_HEAT]
    beside = (np.abs(clear[:, :, None] - found.cells[:, None]).max(0) <= 1).any(1)
    return int(beside.sum()), len(beside), float(np.abs(heat - right).max())


def clips_per_s(runner, pictures, size, seconds):
    clip = [runner.encode(pictures)] * 3

    def step():
        clip[:] = *clip[1:], runner.encode(pictures)
        # Copying the peaks back waits for the GPU.
        find_maxima(runner.maps(clip), size, CLEAR_HEAT)

    step()
    started_s, steps = time.perf_counter(), 0
    while not steps or time.perf_counter() - started_s < seconds:
        step()
        steps += 1
    return steps * len(pictures) / (time.perf_counter() - started_s)


def why_not(way, device):
    if way in ("cuda-graphs", "tensorrt") and device == "cpu":
        return "needs a GPU"
    if way == "tensorrt" and not find_spec("torch_tensorrt"):
        return "torch-tensorrt is not installed"
    return None


def measure(options, engines):
    """Print a row for each way and batch, and tell whether all that ran agreed with the CPU."""
    frames, device = scene(*options.size), "cuda" if torch.cuda.is_available() else "cpu"
    on_cpu = Runner.eager(load_network(options.model), torch.contiguous_format, frames[0][None])
    reference = on_cpu.maps([on_cpu.encode(frame[None]) for frame in frames])

    def batch_of(frame, batch):
        return np.stack([frame] * batch)

    @cache
    def eager(layout):
        network = halve(load_network(options.model)).requires_grad_(False)
        return Runner.eager(network.to(device, memory_format=layout), layout, frames[0][None])

    @cache
    def runner(way, batch):
        pictures = batch_of(frames[0], batch)
        if way == "compiled":
            return eager(torch.channels_last).compiled(compile_in_torch, pictures)
        if way == "cuda-graphs":
            return runner("compiled", batch).compiled(in_cuda_graph, pictures)
        if way == "tensorrt":
            from headcount_export.tensorrt_engines import TensorRTCompiler

            compiler = TensorRTCompiler(EngineCache(engines), "bench")
            return eager(torch.contiguous_format).compiled(compiler, pictures)
        return eager(torch.channels_last)

    def row(way, batch):
        each = runner(way, batch)
        maps = each.maps([each.encode(batch_of(frame, batch)) for frame in frames])
        found, clear, error = parity(maps[-1:].cpu(), reference, options.size)
        rate = clips_per_s(each, batch_of(frames[0], batch), options.size, options.seconds)
        agrees = found >= MIN_FOUND_SHARE * clear and error <= MAX_HEAT_ERROR
        figures = f"{rate:.1f} | {rate * CLIP_INTERVAL_S:.0f} | {found} of {clear} | {error:.4f}"
        return f"{figures} | {'agrees' if agrees else 'DISAGREES'}", agrees

    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    print(f"{options.model.name}, {'×'.join(map(str, options.size))}, FP16 on {name}", end=", ")
    print(f"torch {torch.__version__}\n")
    print("| Way | Batch | Clips a second | Cameras at 5 FPS | Peaks found | Heat error | Parity |")
    print("|---|---|---|---|---|---|---|")
    return print_rows(options, device, row)


def print_rows(options, device, row):
    # If time runs out, the rows that are missing are the compiled ones of the smallest batches.
    cases = [(way, batch) for batch in sorted(options.batches)[::-1] for way in options.ways]
    longest_s, sound = 0.0, True
    for way, batch in sorted(cases, key=lambda case: case[0] != "eager"):
        started_s, cause = time.monotonic(), why_not(way, device)
        if not cause and started_s + 1.5 * longest_s > options.deadline_s:
            cause = "out of time; raise --minutes"
        try:
            text, agrees = (f"| | | | not run: {cause}", True) if cause else row(way, batch)
        except Exception as error:  # noqa: BLE001 - The other ways may still work.
            text, agrees = f"| | | | FAILED: {' '.join(repr(error).split())[:300]}", False
        print(f"| {way} | {batch} | {text} |", flush=True)
        longest_s, sound = max(longest_s, time.monotonic() - started_s), sound and agrees
    return sound


def size(text):
    width, height = map(int, text.split("x"))
    return width, height


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.gpu", description=__doc__.split("\n")[0])
    default = BUNDLED["DEFAULT_MODELS"]["gnanet"]
    parser.add_argument("--model", default=default, help="a bundled model's name, or a folder")
    parser.add_argument("--size", type=size, default="640x480", help="WIDTHxHEIGHT")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 8, 64])
    parser.add_argument("--ways", choices=WAYS, nargs="+", default=WAYS)
    parser.add_argument("--seconds", type=float, default=2, help="how long each row is timed")
    parser.add_argument(
        "--minutes", type=float, default=9, help="rows that would end later are left"
    )
    options = parser.parse_args()
    bundled = BUNDLED["MODELS"] / options.model
    options.model = bundled if bundled.is_dir() else Path(options.model)
    options.deadline_s = time.monotonic() + 60 * options.minutes
    with torch.no_grad(), TemporaryDirectory() as engines:
        sys.exit(0 if measure(options, Path(engines)) else 1)


if __name__ == "__main__":
    main()
