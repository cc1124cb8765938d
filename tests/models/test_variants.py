import itertools
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from headcount_export.graphs import write_encoder, write_head
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.data.labels import Labels
from headcount_models.folder import Manifest
from headcount_models.gnanet.config import PRESETS, Variant, configure
from headcount_models.gnanet.network import grid_of
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.recipes import RECIPES
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.sampling import draw
from headcount_models.gnanet.task import new_network
from headcount_models.metrics.points import Score, within_radius
from tests.rig import media

VARIANTS = [(), *[(variant,) for variant in Variant], ("no-target", "no-temporal")]
BASELINE = ("no-scene", "no-target", "no-temporal")
# An export takes long, so independent variants share one.
EXPORTED = [
    ("local", "single-image"),
    ("deformable", "one-focus"),
    ("disk", "no-scene", "no-target"),
    ("random", "no-temporal"),
    BASELINE,
]


def name(value):
    return ("+".join(value) or "full") if isinstance(value, tuple) else value


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("preset", "variants"),
    [("light", ()), *itertools.product(["compact", "paper"], [*VARIANTS, BASELINE])],
    ids=name,
)
def test_forward_and_backward_reach_every_weight_and_the_frames_in_use(preset, variants):
    network = new_network(configure(preset, variants), 0)
    clip = [network.encoder(torch.from_numpy(frames)) for frames in noise(3, 1, 32, 48)]
    for features in clip:
        features[0].retain_grad()
    maps = network(clip, draw(network.config, grid_of(clip[1]), 1, np.random.default_rng(0)))
    assert maps.shape == ((1, 1, 32, 48) if preset == "paper" else (1, 6, 16, 24))
    RECIPES[preset].loss(maps, [Labels.of_points([(9, 9)])]).backward()
    assert all(parameter.grad.any() for parameter in network.parameters())
    assert (clip[0][0].grad is None) == ("single-image" in variants)


@pytest.fixture(scope="module")
def encoder_folder(tmp_path_factory):
    """With one seed, a preset's variants have the same encoder, so it is exported once."""

    @cache
    def export(preset):
        folder = tmp_path_factory.mktemp(preset)
        write_encoder(new_network(PRESETS[preset], 0).eval(), folder)
        return folder

    return export


@pytest.mark.parametrize(
    ("preset", "variants"),
    [("paper", ()), *[("compact", variants) for variants in EXPORTED]],
    ids=name,
)
def test_the_export_gives_torchs_maps_at_another_size(tmp_path, encoder_folder, preset, variants):
    # The paper preset's graph repeats itself for each draw.
    config = replace(configure(preset, variants), draws=1 if preset == "paper" else 3)
    network = new_network(config, 0).eval()
    # A new last layer is near 0, and would hide a fault before it.
    torch.nn.init.normal_(network.head.decoder.maps.weight)
    Manifest("test", network.config, 0.5, {}).write(tmp_path)
    shutil.copytree(encoder_folder(preset), tmp_path, dirs_exist_ok=True)
    write_head(network, tmp_path)
    expected, found = (
        runner.maps([runner.encode(frame) for frame in noise(3, 48, 80)])
        for runner in (TorchRunner(network), OnnxRunner(tmp_path))
    )
    assert abs(found - expected).max() < 1e-3 * expected.std((1, 2)).mean()


def test_the_paper_preset_has_the_published_shape_and_settings():
    network, recipe = new_network(PRESETS["paper"], 0), RECIPES["paper"]
    # torchvision's numbers for VGG-16's first ten convolutions.
    layers = {int(key.split(".")[1]) for key in network.encoder.backbone.state_dict()}
    assert sorted(layers) == [0, 2, 5, 7, 10, 12, 14, 17, 19, 21]
    assert network.encoder(torch.from_numpy(noise(1, 32, 48)))[0].shape == (1, 512, 4, 6)
    optimiser = recipe.optimiser(network, 1)
    assert (type(optimiser), optimiser.defaults["lr"]) == (torch.optim.SGD, 2e-6)
    # Of 64 pixels at a logit of 0, the five of the plus sign count 50 times.
    loss = recipe.loss(torch.zeros(1, 1, 8, 8), [Labels.of_points([(4, 4)])])
    assert loss.item() == pytest.approx((59 + 5 * 50) * np.log(2))


def test_the_paper_preset_overfits_a_few_real_crops(model):
    """The crops are around the sample's heads, model-labelled by the shipped weights."""
    picture = media.sample_frames(1)[0]
    heads = model.backend.locate([model.backend.encode(picture)] * 3, (768, 576), model.threshold)
    places = np.array([(9, 12), (22, 10), (14, 23)])
    corners = (heads.xy[:3].astype(int) - places).clip(0)
    crops = np.stack([picture[y : y + 32, x : x + 32] for x, y in corners])
    labels = [Labels.of_points(xy) for xy in heads.xy[:3] - corners]

    network = new_network(replace(PRESETS["paper"], draws=1), 0)
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)
    rng, runner = np.random.default_rng(0), TorchRunner(network)

    def score():
        total = Score()
        for crop, each in zip(crops, labels, strict=True):
            found = find_heads(runner.maps([runner.encode(crop)] * 3), (32, 32), 0.5)
            total = total.add(within_radius(found.xy, each.xy, 2))
        return total.f1

    assert score() < 0.1
    for step in range(1, 151):
        optimiser.zero_grad()
        maps = network(
            [network.encoder(torch.from_numpy(crops))] * 3, draw(network.config, (4, 4), 1, rng)
        )
        RECIPES["paper"].loss(maps, labels).backward()
        optimiser.step()
        if step % 10 == 0 and score() == 1:
            break
    assert score() == 1
