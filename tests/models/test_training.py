import json
from itertools import islice

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from headcount import HeadcountError, analyze
from headcount_models.training import Schedule, fit
from tests.rig import media
from tests.rig.service import headcount


class Toy:
    """Fits one number, and reports the qualities that it is given."""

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


def test_divergence_is_named(tmp_path):
    with pytest.raises(HeadcountError, match="diverged at step 1"):
        list(fit(Toy([], noise=np.nan), Schedule(5, 5), tmp_path))


def test_train_then_export_gives_a_model_that_finds_what_it_was_taught(tmp_path):
    data, out = media.write_voc(tmp_path / "discs", media.discs(30)), tmp_path / "spots"
    run = headcount("train", "--data", data, "--out", out, "--steps", 120, "--batch", 2)
    assert run.returncode == 0, run.stderr
    assert json.loads((out / "model.json").read_text())["training"]["validation"]["discs F1"] > 0.9

    picture, boxes = next(media.discs(1, seed=1))
    unseen = media.write_image(tmp_path / "unseen.png", picture)
    with pytest.raises(HeadcountError, match="run `headcount export`"):
        next(analyze(unseen, model=out))
    run = headcount("export", out, "--data", data)
    assert (run.returncode, run.stderr) == (0, "")
    assert "int8 against torch" in run.stdout
    assert b"site-packages" not in (out / "head.onnx").read_bytes()

    (result,) = analyze(unseen, model=out)
    assert (result["model"], result["count"]) == ("spots", 5)
    found = [(head["x"], head["y"]) for head in result["heads"]]
    assert cdist(np.reshape(boxes, (-1, 2, 2)).mean(1), found).min(1).max() < 5
