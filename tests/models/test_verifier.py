"""The script that trains the verifier. It fetches DINOv2-small."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from headcount.bundled import VERIFIER
from headcount_export.onnx_runner import OnnxEmbedder
from headcount_models.data.labels import LabelledPicture, LabelledSet, Labels
from headcount_models.training import Schedule, fit
from headcount_models.verifier import patches_of
from scripts.verifier import export, task
from scripts.verifier.examples import judged
from scripts.verifier.network import Verifier
from tests.rig import media


@pytest.fixture(scope="module")
def scene(model):
    (picture,) = media.sample_frames(1)
    clip = [model.backend.encode(picture)] * 3
    return picture, model.backend.locate(clip, picture.shape[1::-1], 0.9)


def test_a_peak_is_a_head_at_a_label_and_no_example_where_it_is_ignored(model, scene):
    picture, heads = scene
    ignored = np.hstack([heads.xy[1:2] - 5, heads.xy[1:2] + 5])
    peaks, is_head = judged(model.backend, picture, Labels(heads.xy[:1], heads.size[:1], ignored))
    assert peaks.xy[is_head].tolist() == heads.xy[:1].tolist()
    assert heads.xy[1].tolist() not in peaks.xy.tolist()
    assert heads.xy[2].tolist() in peaks.xy.tolist()


def test_it_trains_and_its_graph_follows_the_network(model, scene, tmp_path, monkeypatch):
    picture, heads = scene
    monkeypatch.setattr(task, "BATCH", 4)
    media.write_image(path := tmp_path / "scene.png", picture)
    labelled = [LabelledPicture(path, Labels(heads.xy, heads.size))]
    sets = [LabelledSet("scene", labelled, labelled)]
    fitting = task.VerifierTask(Verifier(), model.backend, sets, [1])
    *_, last = fit(fitting, Schedule(4, 4), tmp_path / "run")
    assert last.figures["quality"] > 0.5

    unrounded = export.float_graph(tmp_path / "run")
    onnx.save(unrounded, graph := tmp_path / "verifier.onnx")
    patches, exported = patches_of(picture, heads), OnnxEmbedder(graph)
    with torch.no_grad():
        odds = fitting.network(torch.from_numpy(patches)).numpy()
    assert odds.std() > 0
    shifts = [exported(patch[None])[0] for patch in patches]
    assert shifts == pytest.approx(export.GAIN * odds + export.BIAS, abs=0.001)

    export.write_int8(unrounded, graph)
    rounded = export.restored(graph).state_dict()
    for name, weights in fitting.network.state_dict().items():
        # Rounding to 7 bits moves a weight by at most half of one of its 64 steps.
        assert (rounded[name] - weights).abs().max() <= weights.abs().max() / 126, name


def test_the_bundled_graph_gives_back_a_network_that_judges_alike(scene):
    picture, heads = scene
    beside = replace(heads, xy=heads.xy + 3 * heads.size[:, None])
    patches = np.concatenate([patches_of(picture, each)[:6] for each in (heads, beside)])
    with torch.no_grad():
        odds = export.restored(VERIFIER).eval()(torch.from_numpy(patches)).numpy()
    shifts = [OnnxEmbedder(VERIFIER)(patch[None])[0] for patch in patches]
    assert np.ptp(shifts) > 6
    assert shifts == pytest.approx(export.GAIN * odds + export.BIAS, abs=1)
