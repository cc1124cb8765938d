from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount_models.gnanet.attention import Neighbourhood, attend
from headcount_models.gnanet.config import PRESETS
from headcount_models.gnanet.network import GNANet
from headcount_models.gnanet.sampling import draw, inference_draw

COMPACT = PRESETS["compact"]


def temporal(drawn):
    return Neighbourhood(
        *map(torch.from_numpy, (*drawn[:2], drawn.temporal_keys, drawn.temporal_bias))
    )


def test_with_tile_1_attention_is_the_papers_sum_with_one_softmax_over_all_frames():
    rng = np.random.default_rng(0)
    drawn = draw(replace(COMPACT, tile=1), (3, 5), 3, rng)
    query, source = (rng.standard_normal((cells, 8), np.float32) for cells in (15, 45))
    expected = np.zeros_like(query)
    for cell, groups in enumerate(drawn.temporal_keys):
        for keys in groups:
            weights = np.exp([source[key] @ query[cell] / np.sqrt(8) for key in keys])
            expected[cell] += weights @ source[keys] / weights.sum() / len(groups)
    found = attend(torch.tensor(query[None]), torch.tensor(source[None]), temporal(drawn))
    assert found[0].numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("tile", [1, 4])
def test_each_query_sees_a_gaussian_around_itself_though_its_tile_shares_keys(tile):
    config = replace(COMPACT, tile=tile, focuses=(2.0,), keys=1500)
    row, column = np.divmod(np.arange(24 * 24), 24)
    moments = torch.tensor(np.stack([row, column, row**2], 1), dtype=torch.float32).repeat(3, 1)
    drawn = draw(config, (24, 24), 1, np.random.default_rng(0))
    # A query of zeros weighs keys by their position alone, so this gives their moments.
    found = attend(torch.zeros(1, 24 * 24, 3), moments[None], temporal(drawn))[0].numpy()
    inner = (abs(row - 11.5) < 4) & (abs(column - 11.5) < 4)
    assert found[inner, :2] == pytest.approx(np.stack([row, column], 1)[inner], abs=0.2)
    assert np.sqrt(found[inner, 2] - found[inner, 0] ** 2).mean() == pytest.approx(2, abs=0.1)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 5))
def test_a_draw_fits_any_grid(rows, columns, tile):
    drawn = draw(replace(COMPACT, tile=tile), (rows, columns), 1, np.random.default_rng(0))
    cells = rows * columns
    assert drawn.queries.ravel()[drawn.restore].tolist() == list(range(cells))
    assert 0 <= drawn.target_keys.min() <= drawn.target_keys.max() < cells
    assert (drawn.temporal_keys // cells == np.repeat([0, 1, 2], COMPACT.keys)).all()


def test_inference_takes_three_draws_of_each_focus():
    assert inference_draw(COMPACT, (8, 8)).scene_keys.shape == (4, 3 * 3, COMPACT.keys)


def test_the_maps_depend_on_all_three_frames_and_train_every_weight():
    torch.manual_seed(0)
    network = GNANet(COMPACT)
    clip = [
        network.encoder(torch.randint(256, (2, 48, 80, 3), dtype=torch.uint8)) for _ in range(3)
    ]
    for frame in clip:
        frame.context.retain_grad()
    maps = network(clip, inference_draw(COMPACT, (3, 5)))
    assert maps.shape == (2, 5, 24, 40)
    maps.square().sum().backward()
    assert all(frame.context.grad.any() for frame in clip)
    assert all(parameter.grad.any() for parameter in network.parameters())
