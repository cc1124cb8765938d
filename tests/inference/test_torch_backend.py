"""The code of the GPU back ends, run on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount.inference import camera_sizes
from headcount.inference.batching import Query
from headcount.inference.camera_sizes import CameraSizes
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


@given(st.integers(0, 999), st.sampled_from([1, 6, 8]), st.integers(1, 32), st.integers(1, 32))
def test_torch_finds_the_peaks_that_numpy_finds(seed, count, width, height):
    maps = np.random.default_rng(seed).normal(size=(3, count, 32, 32)).astype(np.float32)
    size = width, height
    if count == 1:
        size = max(width, 4), max(height, 4)
    else:
        # Whole numbers make plateaus, as FP16 does.
        maps[:, 0] = maps[:, 0].round()
    maps[seed % 3, 0] = -9
    for own, maxima in zip(maps, find_maxima(torch.from_numpy(maps), size, 0.3), strict=True):
        found, wanted = heads_at(maxima, size, 0.3), find_heads(own, size, 0.3)
        assert found.xy.tolist() == wanted.xy.tolist()
        assert found.score == pytest.approx(wanted.score, abs=1e-5)


def test_fp16_weights_and_activations_keep_the_heads(model):
    half = TorchBackend(halve(load_network(FOLDER)), Buckets(()))
    clips = sample_clips(WALKERS)
    assert half.encode(clips[0][0]).features[0].dtype == torch.float16
    assert agreement(half, in_float(FOLDER), clips, model.threshold) >= 0.97


def test_padding_to_a_bucket_keeps_the_heads(model):
    padded = TorchBackend(load_network(FOLDER), Buckets(((384, 192),)))
    assert agreement(padded, in_float(FOLDER), sample_clips(WALKERS), model.threshold) >= 0.9


@pytest.mark.parametrize(
    ("size", "bucket"),
    [
        ((768, 576), (768, 576)),
        ((704, 576), (768, 576)),
        ((640, 368), (640, 368)),
        ((1280, 720), (1280, 720)),
        ((352, 288), None),
        ((800, 608), None),
        ((720, 1280), None),
    ],
)
def test_a_picture_is_padded_by_a_quarter_at_most(size, bucket):
    assert Buckets().size_for(*size) == bucket


@given(st.integers(1, 64), st.sampled_from([(640, 480), (1280, 960), (16, 16)]))
def test_a_batch_is_over_half_full_and_fits_the_memory(count, size):
    buckets = Buckets(max_batch_px=20e6)
    batch = buckets.batch_for(size, count)
    assert 1 <= batch < 2 * count
    assert batch * size[0] * size[1] <= 20e6
    assert batch in buckets.batches if size in buckets.sizes else batch <= count


def test_a_size_that_a_camera_keeps_sending_is_remembered_for_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr(camera_sizes, "_LASTING_FRAMES", 3)
    path = tmp_path / "cache" / "sizes.json"
    note = CameraSizes(path).note
    backend = TorchBackend(load_network(FOLDER), Buckets(((32, 32),)), on_uncompiled=note)
    shapes = [(20, 60, 3), (30, 30, 3)] * 3 + [(60, 60, 3)]
    backend.encode_all([np.zeros(shape, np.uint8) for shape in shapes])
    assert CameraSizes(path).remembered() == [(64, 32)]
    for width in [16, 48, 80, 96] * 3:
        note((width, 16))
    assert CameraSizes(path).remembered() == [(16, 16), (48, 16), (80, 16), (96, 16)]
    path.write_text('{"format": 1, "sizes": [[0')
    assert CameraSizes(path).remembered() == []


def test_after_a_rehearsal_torch_compiles_nothing_more_for_any_picture():
    buckets = Buckets(((64, 48),), (1, 2))
    backend = TorchBackend(load_network(FOLDER), buckets, compile_in_torch)
    clips = [sample_clips((slice(height), slice(60)))[0] for height in (40, 20, 100)]
    # Tracing and its guards are what is tested; making machine code would take minutes.
    with torch.compiler.set_stance(force_backend="eager"):
        assert len(list(backend.rehearse(clips[0]))) == 2
        graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(peaks, [backend] * 6, clips * 2))
        encoded = backend.encode_all(clips[0])
        backend.locate_all([Query(encoded, (60, 40), 0.1)] * 3)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == graphs >= 4


def test_torch_compiles_one_module_for_as_many_shapes_as_are_served():
    class Doubling(torch.nn.Module):
        def forward(self, values):
            return (2 * values,)

    module = Doubling()
    with torch.compiler.set_stance(force_backend="eager"):
        for count in range(1, len(Buckets.sizes) * len(Buckets.batches) + 1):
            ones = torch.ones(count)
            assert compile_in_torch(module, (ones,))(ones)[0].sum() == 2 * count


def test_a_bucket_too_small_for_the_reference_clip_is_compiled_but_not_judged():
    compiled = []
    buckets = Buckets(((32, 32), (64, 48)), (1,))
    backend = TorchBackend(
        load_network(FOLDER), buckets, lambda module, example: compiled.append(1) or module
    )
    assert len(list(backend.rehearse([np.zeros((40, 60, 3), np.uint8)] * 3))) == 1
    assert len(compiled) == 4
