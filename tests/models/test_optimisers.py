from itertools import islice

import pytest
import torch
from torch import nn

from headcount_models.optimisers import Muon, adamw, orthogonalised
from headcount_models.training import STATE, Schedule, fit


class Filtering:
    identity = "filtering"

    def __init__(self, optimiser=Muon):
        torch.manual_seed(0)
        layers = nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 3, 1)
        self.network, self._optimiser = nn.Sequential(*layers), optimiser

    def optimiser(self):
        return self._optimiser(self.network, 10)

    def loss(self, rng):
        pictures = torch.from_numpy(rng.normal(size=(4, 3, 8, 8))).float()
        return (self.network(pictures) - pictures.flip(1)).square().mean()

    def validate(self):
        return {"quality": 0}

    def save(self, folder, step, figures):
        pass


@pytest.mark.parametrize("shape", [(8, 16, 3, 3), (32, 4, 1, 1)])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_step_goes_equally_far_in_all_directions_whatever_the_gradients_size(shape, scale):
    gradient = scale * torch.randn(shape) * torch.logspace(0, 1, shape[0])[:, None, None, None]
    step = orthogonalised(gradient)
    singular = torch.linalg.svdvals(step.flatten(1))
    assert singular.max() < 2 * singular.min()
    assert step.square().mean().sqrt() == pytest.approx(0.2, rel=0.3)
    assert torch.cosine_similarity(step.flatten(), gradient.flatten(), 0) > 0.7


def test_muon_learns_and_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    schedule = Schedule(steps=150, validate_every=50)
    unbroken = [each.loss for each in fit(Filtering(), schedule, tmp_path / "a")]
    first = [each.loss for each in islice(fit(Filtering(), schedule, tmp_path / "b"), 50)]
    assert first + [each.loss for each in fit(Filtering(), schedule, tmp_path / "b")] == unbroken
    assert unbroken[-1] < 0.02 * unbroken[0]


def test_a_run_of_format_1_goes_on_from_its_weights_and_step(tmp_path):
    schedule = Schedule(steps=60, validate_every=50)
    before = list(islice(fit(Filtering(adamw), schedule, tmp_path), 50))
    torch.save(torch.load(tmp_path / STATE) | {"format": 1}, tmp_path / STATE)
    after = list(fit(Filtering(), schedule, tmp_path))
    assert (after[0].step, after[-1].step) == (51, 60)
    assert max(each.loss for each in after) < 0.2 * before[0].loss
