"""These need an NVIDIA GPU, and each back end's GPU libraries. Run them with `pytest -m gpu`."""

import os

import av
import numpy as np
import pytest

from headcount.bundled import SAMPLE_CLIP
from headcount.inference.backends import engine_folder
from headcount.inference.batching import Query
from headcount.inference.loading import load_model, model_folder
from headcount.inference.torch_loading import in_float
from headcount.ingest.nvdec import nvdec, on_host
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.patches import resized, similarity
from tests.rig import media
from tests.rig.heads import agreement, peaks, sample_clips
from tests.rig.service import Service

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.mark.parametrize("backend", ["torch", "onnxruntime", "tensorrt"])
def test_cuda_finds_the_heads_of_the_cpu_alone_and_in_a_batch(backend):
    model, clips = load_model(backend=backend, device="cuda", live=True), sample_clips()
    reference = in_float(model_folder("default"))
    assert agreement(model.backend, reference, clips, model.threshold) >= 0.9
    if backend == "onnxruntime":
        return
    clips *= 20
    encoded = zip(*map(model.backend.encode_all, zip(*clips, strict=True)), strict=True)
    size = clips[0][0].shape[1::-1]
    together = model.backend.locate_all([Query(clip, size, MIN_SCORE) for clip in encoded])
    for found, clip in zip(together, clips, strict=True):
        assert found.score[:4] == pytest.approx(peaks(model.backend, clip).score[:4], abs=0.03)


@pytest.mark.parametrize("backend", ["torch", "onnxruntime", "tensorrt"])
def test_the_other_models_give_the_features_of_the_cpu(backend):
    """The reference is in float32, as int8 strays further from it than the GPU may."""
    on_gpu = load_model(backend=backend, device="cuda", live=True)
    model = load_model(backend="torch", device="cpu")
    for name in ("reid", "acsiam", "macn"):
        ours, reference = getattr(on_gpu, name), getattr(model, name)
        for size in ours.config.input_sizes:
            patches = np.stack([resized(frame, size) for frame in media.sample_frames(5)])
            assert similarity(ours.embed(patches), reference.embed(patches)).min() >= 0.99


@pytest.mark.parametrize("backend", ["torch", "tensorrt"])
def test_features_stay_on_the_gpu(backend):
    encoded = load_model(backend=backend, device="cuda").backend.encode(media.sample_frames(1)[0])
    assert all(each.is_cuda for each in encoded.features)


def test_corrupt_engines_are_rebuilt(caplog, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    load_model(backend="tensorrt")
    engines = sorted(engine_folder().glob("*.pt2"))
    for engine in engines:
        engine.write_bytes(engine.read_bytes()[:-100])
    load_model(backend="tensorrt")
    assert caplog.text.count("is damaged") == len(engines) > 0


def test_nvdec_gives_the_pictures_of_the_cpu_beside_torch():
    load_model(backend="torch", device="cuda")
    with av.open(SAMPLE_CLIP, hwaccel=nvdec()) as sample:
        assert sample.streams.video[0].codec_context.is_hwaccel
        frame = next(sample.decode(video=0))
        assert (frame.format.name, on_host(frame).format.name) == ("cuda", "nv12")
        picture = on_host(frame).to_ndarray(format="rgb24")
    assert np.abs(picture.astype(int) - media.sample_frames(1)[0]).mean() < 2


@pytest.mark.parametrize("backend", ["torch", "onnxruntime"])
def test_a_camera_is_served_from_the_gpu(backend, tmp_path, mediamtx, sample_clip):
    gpu = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0")}
    flags = "--backend", backend, "--device", "cuda"
    with (
        Service(tmp_path, *flags, env=gpu, start_s=900) as service,
        mediamtx.publishing("walkers", sample_clip) as url,
    ):
        service.add("gate", url)
        assert service.frames("gate", 5)[-1]["count"] >= 2
        assert "decoding on NVDEC" in service.log()
