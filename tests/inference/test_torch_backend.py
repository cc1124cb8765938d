"""The code of the GPU back ends, run on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount.inference import torch_backend
from headcount.inference.loading import model_folder
from headcount.inference.torch_backend import TorchBackend
from headcount.inference.torch_loading import in_float
from headcount_export.fixed_graphs import Buckets, compile_in_torch, halve
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.device_peaks import find_maxima
from headcount_models.gnanet.peaks import find_heads, heads_at
from tests.rig.heads import agreement, peaks, sample_clips

WALKERS = slice(96, 270), slice(340, 690)
FOLDER = model_folder("default")


@given(st.integers(0, 999), st.sampled_from([1, 6]), st.integers(1, 32), st.integers(1, 32))
def test_torch_finds_the_peaks_that_numpy_finds(seed, count, width, height):
    maps = np.random.default_rng(seed).normal(size=(count, 32, 32)).astype(np.float32)
    size = width, height
    if count == 1:
        size = max(width, 4), max(height, 4)
    else:
        # Whole numbers make plateaus, as FP16 does.
        maps[0] = maps[0].round()
    found = heads_at(find_maxima(torch.from_numpy(maps), size, 0.3), size, 0.3)
    wanted = find_heads(maps, size, 0.3)
    assert found.xy.tolist() == wanted.xy.tolist()
    assert found.score == pytest.approx(wanted.score, abs=1e-5)


def test_fp16_weights_and_activations_keep_the_heads(model):
    half = TorchBackend(halve(load_network(FOLDER)), Buckets(()))
    clips = sample_clips(WALKERS)
    assert half.encode(clips[0][0]).features[0].dtype == torch.float16
    assert agreement(half, in_float(FOLDER), clips, model.threshold) >= 0.97


def test_padding_to_a_bucket_keeps_the_heads(model):
    padded = TorchBackend(load_network(FOLDER), Buckets(((416, 240),)))
    assert agreement(padded, in_float(FOLDER), sample_clips(WALKERS), model.threshold) >= 0.9


def test_cameras_share_a_batch_and_get_what_they_would_alone(monkeypatch):
    compiled = []

    def compiler(module, example):
        compiled.append((type(module).__name__, len(example[0])))
        return module

    # Three of four places fill, so the batch is topped up.
    monkeypatch.setattr(torch_backend, "_BATCH_WAIT_S", 1.0)
    backend = TorchBackend(load_network(FOLDER), Buckets(((352, 176),)), compiler)
    clips = sample_clips(WALKERS)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(peaks, [backend] * 3, clips))
    assert {("Encoder", 4), ("FixedHead", 4)} <= set(compiled)
    for found, clip in zip(together, clips, strict=True):
        assert found.xy == pytest.approx(peaks(in_float(FOLDER), clip).xy, abs=0.01)


def test_after_a_rehearsal_torch_compiles_nothing_more_for_any_picture():
    backend = TorchBackend(load_network(FOLDER), Buckets(((64, 48),), (1, 2)), compile_in_torch)
    clips = [sample_clips((slice(height), slice(60)))[0] for height in (40, 20, 100)]
    # Tracing and its guards are what is tested; making machine code would take minutes.
    with torch.compiler.set_stance(force_backend="eager"):
        assert len(list(backend.rehearse(clips[0]))) == 2
        graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(peaks, [backend] * 6, clips * 2))
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == graphs >= 4
