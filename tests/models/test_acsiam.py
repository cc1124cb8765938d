from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from headcount import HeadcountError
from headcount.inference.loading import model_folder
from headcount_models.acsiam.config import PRESETS
from headcount_models.acsiam.following import Box, Follower, respond
from headcount_models.acsiam.targets import read_targets
from headcount_models.acsiam.task import ACSiamTask, responses
from headcount_models.data.otb import read_otb
from headcount_models.embedders import load_embedder, new_embedder
from headcount_models.metrics.following import score_following
from headcount_models.patches import cut
from headcount_models.training import Plan
from tests.rig import media
from tests.rig.people import gliding_target, write_otb

CONFIGS = [*PRESETS.values(), replace(PRESETS["compact"], asymmetric=False)]


def patch(side):
    return torch.from_numpy(media.sample_frames(1)[0][None, 150 : 150 + side, 200 : 200 + side])


@pytest.mark.parametrize("config", CONFIGS)
def test_after_a_step_the_folded_network_equals_the_unfolded(tmp_path, config):
    network = new_embedder(config, 0, pretrained=False)
    targets = read_targets(write_otb(tmp_path), config)
    task = ACSiamTask(network, [targets], [1], Plan("m", "scratch", [], batch=2))
    optimiser = task.optimiser()
    task.loss(np.random.default_rng(0)).backward()
    optimiser.step()
    assert all(each.grad.any() for each in network.layers.parameters())

    folded, search = network.eval().folded(), patch(config.search_px(17))
    assert [type(layer) for layer in folded.layers] == [torch.nn.Conv2d] * 4
    branches = 3 if config.asymmetric else 1
    assert folded(search).shape == (1, branches * config.channels[-1], 22, 22)
    assert folded(patch(config.target_px)).shape[2:] == (6, 6)
    torch.testing.assert_close(folded(search), network(search), atol=1e-4, rtol=0)


def test_the_shipped_network_folds_too():
    network, search = load_embedder(model_folder("default", "acsiam")), patch(127)
    torch.testing.assert_close(network.folded()(search), network(search), atol=1e-4, rtol=0)


@pytest.mark.parametrize("normalise", [False, True])
def test_a_response_is_a_correlation_in_training_and_in_following(normalise):
    search = torch.randn(1, 5, 12, 12, generator=torch.Generator().manual_seed(0))
    template = search[..., 2:8, 5:11]
    expected = functional.conv2d(search, template)[0]
    if normalise:
        expected /= template.norm() * functional.conv2d(search**2, template * 0 + 1)[0].sqrt()
    torch.testing.assert_close(responses(template, search, normalise=normalise), expected)
    found = respond(template[0].numpy(), search[0].numpy(), normalise=normalise)
    assert found == pytest.approx(expected[0].numpy(), abs=1e-4)


@given(st.integers(20, 80), st.integers(20, 60), st.sampled_from([10, 20, 45, 80]))
def test_a_cut_is_centred_at_any_scale(x, y, span):
    picture = np.full((80, 100, 3), 114, np.uint8)
    picture[y - 3 : y + 3, x - 3 : x + 3] = 255
    bright = cut(picture, (x, y), (span, span), (20, 20))[..., 0] - 114.0
    assert bright.max() > 60
    assert bright == pytest.approx(bright[::-1, ::-1], abs=6)


def test_the_shipped_model_follows_a_target(model):
    (first, *rest), boxes = gliding_target()
    follower = Follower(model.acsiam.embed, model.acsiam.config, first, Box(*boxes[0]))
    found = np.array([follower.step(picture)[0] for picture in rest])
    assert score_following(found, boxes[1:])["success"] > 0.8


def test_otb_figures():
    truth = np.array([[0, 0, 10, 10]] * 3 + [[0, 0, 0, 0]])
    found = np.array([[0, 0, 10, 10], [0, 0, 10, 5.2], [21, 0, 10, 10], [50, 50, 5, 5]])
    figures = score_following(found, truth)
    assert figures == pytest.approx({"success": (20 + 11 + 0) / 63, "precision": 2 / 3})


@pytest.mark.parametrize("separator", [",", "\t", " ", "; "])
def test_otb_labels_with_any_separator(tmp_path, separator):
    (sequence,) = read_otb(write_otb(tmp_path / "Glide", separator).parent)
    assert (sequence.name, len(sequence.frames)) == ("Glide", 12)
    assert sequence.boxes.tolist() == gliding_target()[1].tolist()


def test_bad_otb_labels_are_named(tmp_path):
    labels = write_otb(tmp_path) / "groundtruth_rect.txt"
    for text, cause in [
        ("1,2,3,4\n1,2,3", "line 2: expected left"),
        ("1,2,3,4\n" * 13, "13 boxes"),
        (",,,\n", "holds no boxes"),
    ]:
        labels.write_text(text)
        with pytest.raises(HeadcountError, match=cause):
            read_otb(tmp_path)


def test_otb_labels_as_a_spreadsheet_saves_them(tmp_path):
    labels = write_otb(tmp_path, '","') / "groundtruth_rect.txt"
    labels.write_text("".join(f'"{row}"\r\n' for row in labels.read_text().split()) + ",,,\r\n")
    assert read_otb(tmp_path)[0].boxes.tolist() == gliding_target()[1].tolist()
