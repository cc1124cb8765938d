import numpy as np
import pytest
import torch

from headcount.inference.loading import bundled_finders, model_folder
from headcount_models.data.labels import LabelledSet
from headcount_models.data.layouts import read_pictures
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.task import GNANetTask
from headcount_models.training import Plan
from tests.rig import media


@pytest.mark.parametrize("name", bundled_finders())
@pytest.mark.parametrize(("rate", "gentle"), [(0.2, True), (0.5, False)])
def test_tuning_keeps_all_statistics_and_if_gentle_the_first_stage(tmp_path, name, rate, gentle):
    discs = LabelledSet.split(
        "discs", read_pictures(media.write_voc(tmp_path, media.discs(5)), "train")
    )
    network = load_network(model_folder(name))
    before = {name: value.clone() for name, value in network.state_dict().items()}
    task = GNANetTask(network, [discs], [1], Plan("tuned", name, ["discs"], batch=2, rate=rate))
    optimiser = task.optimiser()
    network.train()
    task.loss(np.random.default_rng(0)).backward()
    optimiser.step()

    changed = {
        name for name, value in network.state_dict().items() if not value.equal(before[name])
    }
    assert {"encoder.backbone.layer2.0.bn1.weight", "head.decoder.maps.weight"} <= changed
    assert not [key for key in changed if "running" in key]
    assert any("layer1" in key for key in changed) != gentle


def test_folded_statistics_give_what_the_separate_layers_give():
    backbone = load_network(model_folder("default")).encoder.backbone
    pictures = torch.randn(1, 3, 48, 64, generator=torch.Generator().manual_seed(0))
    separate = torch.export.export(backbone, (pictures,))
    assert "batch_norm" in str(separate.graph)
    torch.testing.assert_close(backbone(pictures), separate.module()(pictures), atol=1e-3, rtol=0)
