from dataclasses import replace

import numpy as np
import pytest
import torch

from headcount.inference.loading import model_folder
from headcount_models.data.labels import Labels
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import FOOT_MAPS, MAPS, USUAL_FOOT
from headcount_models.gnanet.loss import localisation_loss
from headcount_models.gnanet.network import GNANet
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.runner import TorchRunner
from tests.rig import media


def test_new_feet_leave_the_heads_as_they_were_and_stand_upright():
    shipped = load_network(model_folder("default"))
    network, weights = GNANet(replace(shipped.config, feet=False)).eval(), shipped.state_dict()
    for key in "head.decoder.maps.weight", "head.decoder.maps.bias":
        weights[key] = weights[key][: 4 * MAPS]
    network.load_state_dict(weights)
    runner, picture = TorchRunner(network), media.sample_frames(1)[0][192:336, 224:320]
    before = find_heads(runner.maps([runner.encode(picture)] * 3), (96, 144), 0.5)
    network.add_feet()
    after = find_heads(runner.maps([runner.encode(picture)] * 3), (96, 144), 0.5)
    assert (len(before), before.foot) == (1, None)
    assert after.xy == pytest.approx(before.xy, abs=1e-3)
    assert after.foot == pytest.approx(after.xy + after.size[:, None] * USUAL_FOOT)


def test_the_loss_draws_the_feet_to_their_label():
    labels = Labels(np.array([(16.0, 16.0)]), np.array([16.0]), feet=np.array([(60.0, -20.0)]))
    maps = torch.zeros(1, MAPS + FOOT_MAPS, 16, 16, requires_grad=True)
    optimiser = torch.optim.Adam([maps], 0.05)
    for _ in range(120):
        optimiser.zero_grad()
        localisation_loss(maps, [labels]).backward()
        optimiser.step()
    found = find_heads(maps[0].detach().numpy(), (32, 32), 0.5)
    assert found.foot[0] == pytest.approx((60, -20), abs=5)
