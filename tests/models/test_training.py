import os
from itertools import islice

import numpy as np
import psutil
import pytest
import torch

from headcount import HeadcountError
from headcount_models.training import STATE, Schedule, fit


class Toy:
    """Fits one number, and reports the qualities that it is given."""

    identity = "toy"

    def __init__(self, qualities, noise=1.0):
        self.network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.network.weight)
        self._qualities, self._noise, self.saved = iter(qualities), noise, []

    def optimiser(self):
        return torch.optim.Adam(self.network.parameters(), 0.1)

    def loss(self, rng):
        return (self.network.weight - 3 - self._noise * rng.normal()).square().sum()

    def validate(self):
        return {"quality": next(self._qualities)}

    def save(self, folder, step, figures):
        self.saved.append(step)


def test_a_resumed_run_ends_where_an_unbroken_one_does_and_keeps_the_best(tmp_path):
    schedule = Schedule(steps=30, validate_every=10)
    unbroken, first, second = Toy([2, 1, 3]), Toy([2]), Toy([1, 3])
    list(fit(unbroken, schedule, tmp_path / "a"))
    list(islice(fit(first, schedule, tmp_path / "b"), 14))
    assert next(iter(list(fit(second, schedule, tmp_path / "b")))).step == 11
    assert second.network.weight.item() == unbroken.network.weight.item()
    assert unbroken.saved == first.saved + second.saved == [10, 30]


class Cropping(Toy):
    def __init__(self, workers, fault=None):
        super().__init__([1, 2])
        self.loader_workers, self._fault, self.cut_by = workers, fault, set()

    def loss(self, rng):
        return self.loss_on(self.crops(rng), rng)

    def crops(self, rng):
        if self._fault:
            raise HeadcountError(self._fault)
        return os.getpid(), rng.normal()

    def loss_on(self, crops, rng):
        self.cut_by.add(crops[0])
        return super().loss(rng) * (2 + crops[1])


def test_loader_workers_cut_the_same_crops_in_other_processes_and_end_with_the_run(tmp_path):
    alone, helped, schedule = Cropping(0), Cropping(2), Schedule(8, 4)
    losses = [each.loss for each in fit(alone, schedule, tmp_path / "a")]
    first = [each.loss for each in islice(fit(helped, schedule, tmp_path / "b"), 4)]
    assert first + [each.loss for each in fit(helped, schedule, tmp_path / "b")] == losses
    assert alone.cut_by == {os.getpid()}
    assert len(helped.cut_by - alone.cut_by) == 4
    assert not any(map(psutil.pid_exists, helped.cut_by))


def test_a_loader_workers_error_keeps_its_message(tmp_path):
    with pytest.raises(HeadcountError, match=r"^a\.jpg: is damaged$"):
        list(fit(Cropping(1, "a.jpg: is damaged"), Schedule(2, 2), tmp_path))


def test_divergence_is_named(tmp_path):
    with pytest.raises(HeadcountError, match="diverged at step 1"):
        list(fit(Toy([], noise=np.nan), Schedule(5, 5), tmp_path))


def test_fine_tuning_keeps_the_first_weights_if_none_beat_them(tmp_path):
    toy = Toy([5, 4, 3])
    list(fit(toy, Schedule(4, 2, validate_start=True), tmp_path))
    assert toy.saved == [0]


def test_a_folder_with_another_run_or_a_model_is_left_alone(tmp_path):
    list(fit(Toy([1]), Schedule(2, 2), tmp_path))
    other = Toy([1])
    other.identity = "other"
    with pytest.raises(HeadcountError, match="another model or other data"):
        list(fit(other, Schedule(4, 2), tmp_path))
    (tmp_path / STATE).rename(tmp_path / "model.json")
    with pytest.raises(HeadcountError, match="holds a model already"):
        list(fit(other, Schedule(4, 2), tmp_path))
