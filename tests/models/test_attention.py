from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount_models.gnanet.attention import Neighbourhood, attend
from headcount_models.gnanet.config import PRESETS, configure
from headcount_models.gnanet.sampling import draw, inference_draw

COMPACT = PRESETS["compact"]


def temporal(drawn):
    return Neighbourhood(
        *map(torch.from_numpy, (*drawn[:2], drawn.temporal_keys, drawn.temporal_bias))
    )


def literal_gna(query, frames, focuses, keys, draws, rng):
    """The paper's equations, word for word, on (rows, columns, d) maps. Draws its own keys."""
    rows, columns, d = query.shape
    output = np.zeros_like(query)
    for x in np.ndindex(rows, columns):
        for focus in focuses:
            for _ in range(draws):
                sampled = []
                for frame in frames:
                    at = np.rint(rng.normal(x, focus, (keys, 2))).clip(0, (rows - 1, columns - 1))
                    sampled += list(frame[*at.astype(int).T])
                similarity = np.exp(np.array(sampled) @ query[x] / np.sqrt(d))
                output[x] += similarity / similarity.sum() @ sampled / draws / len(focuses)
    return output


def gna(query, frames, config, draws, seed):
    rows, columns, d = query.shape
    drawn = draw(config, (rows, columns), draws, np.random.default_rng(seed))
    cells = (torch.tensor(np.reshape(each, (1, -1, d))) for each in (query, frames))
    return attend(*cells, temporal(drawn)).numpy().reshape(query.shape)


@pytest.fixture(scope="module")
def clip():
    """A query and three frames that vary smoothly over a 6×8 grid, so that position matters."""
    rng = np.random.default_rng(0)
    waves = np.sin(
        np.indices((6, 8)).transpose(1, 2, 0) @ rng.normal(0, 0.4, (2, 32)) + np.arange(32)
    )
    query, *frames = waves.astype(np.float32).reshape(6, 8, 4, 8).transpose(2, 0, 1, 3)
    return query, np.array(frames)


@pytest.mark.parametrize("tile", [1, 4])
def test_gna_converges_on_a_literal_reading_of_the_paper(clip, tile):
    config = replace(PRESETS["paper"], focuses=(1.5, 2.5), tile=tile)
    expected = literal_gna(*clip, config.focuses, config.keys, 30, np.random.default_rng(1))

    def error(config):
        return np.sqrt(np.square(gna(*clip, config, 100, 2) - expected).mean())

    assert error(config) < 0.02
    assert error(replace(config, focuses=(3.0, 5.0))) > 0.06


@pytest.mark.parametrize("tile", [1, 4])
def test_the_variance_of_the_monte_carlo_mean_falls_as_one_over_the_draws(clip, tile):
    config = replace(COMPACT, tile=tile)
    variances = [
        np.var([gna(*clip, config, draws, seed) for seed in range(60)], 0).mean() * draws
        for draws in (1, 3, 9)
    ]
    assert variances == pytest.approx([variances[0]] * 3, rel=0.15)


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


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("sampling", ["local", "disk", "random"])
def test_the_other_neighbourhoods_have_the_papers_shapes(preset, sampling):
    config = configure(preset, ["one-focus", sampling])
    drawn = draw(config, (36, 36), 60, np.random.default_rng(0))
    tile, query = np.divmod(drawn.restore[17 * 36 + 18], config.tile**2)
    seen = drawn.target_keys[tile][drawn.target_bias[tile, query] > -1]
    away = np.stack(np.divmod(seen, 36), 1) - (17, 18)
    if sampling == "local":
        side = 9 if preset == "paper" else 5
        assert (len(np.unique(seen)), abs(away).max()) == (side**2, side // 2)
    elif sampling == "disk":
        radius = 3 * config.focuses[0]
        assert np.hypot(*away.T).max() == pytest.approx(radius, abs=0.75)
        assert np.hypot(*away.T).mean() == pytest.approx(2 / 3 * radius, rel=0.06)
    else:
        assert away.std() == pytest.approx(36 / np.sqrt(12), rel=0.06)
