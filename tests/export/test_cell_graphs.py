import logging
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from headcount.inference.loading import load_model, model_folder
from headcount_export import cell_graphs
from headcount_export.cell_runner import CellRunner
from headcount_export.float_graphs import in_float32
from headcount_export.graph_choice import GraphChoice
from headcount_export.graphs import write_head
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, Manifest
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import configure
from headcount_models.gnanet.network import GNANet
from headcount_models.gnanet.runner import TorchRunner
from tests.rig import media

GRAPHS = ENCODER_GRAPH, HEAD_GRAPH


@pytest.fixture(scope="module")
def clip():
    return [np.ascontiguousarray(each[128:272, 400:608]) for each in media.sample_frames(61)[58:]]


def runner_of(folder, graphs=None):
    encoder, head = ((graphs or folder) / name for name in GRAPHS)
    head = cell_graphs.head_in_cells(head, Manifest.read(folder).config.channels)
    stem, rest = cell_graphs.stem_in_cells(encoder), cell_graphs.encoder_in_cells(encoder)
    return CellRunner(folder, [stem, rest, head], threads=1)


def every_cell(picture):
    return np.ones((len(picture) // 16, picture.shape[1] // 16), bool)


def whole(runner, clip):
    features = [None]
    for picture in clip:
        features.append(runner.encode(picture, every_cell(picture), features[-1]))
    return features[1:]


def in_torch(network, clip):
    runner = TorchRunner(network)
    return runner.maps([runner.encode(each) for each in clip])


@pytest.mark.parametrize("name", ["gnanet-light-2", "default"])
@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_every_cell_together_gives_the_networks_maps(name, precision, clip, tmp_path):
    folder = model_folder(name)
    for graph in GRAPHS if precision == "fp32" else ():
        onnx.save(in_float32(folder / graph), tmp_path / graph)
    runner = runner_of(folder, tmp_path if precision == "fp32" else None)
    found, expected = runner.maps(whole(runner, clip)), in_torch(load_network(folder), clip)
    assert expected[0].max() > 0
    assert abs(found - expected).mean() < 0.06
    assert np.corrcoef(found[0].ravel(), expected[0].ravel())[0, 1] > 0.98


def test_a_new_clip_head_gives_exactly_what_torch_does(clip, tmp_path):
    folder, network = model_folder("default"), GNANet(configure("compact")).eval()
    replace(Manifest.read(folder), config=network.config).write(tmp_path)
    (tmp_path / ENCODER_GRAPH).symlink_to(folder / ENCODER_GRAPH)
    write_head(network, tmp_path)
    runner = runner_of(tmp_path)
    features = whole(runner, clip)

    def grids(each):
        context = each.context[: 9 * 16].reshape(9, 16, -1)[:, :13].transpose(2, 0, 1)
        skips = [
            strip.reshape(-1, 9, 13, side, side).swapaxes(2, 3).reshape(-1, 9 * side, 13 * side)
            for strip, side in zip(each.skips, (2, 4), strict=True)
        ]
        return [torch.tensor(grid[None]) for grid in (context, *skips)]

    for draws in (3, 1):
        network.config = replace(network.config, draws=draws)
        expected = TorchRunner(network).maps([grids(each) for each in features])
        assert runner.maps(features, draws == 1) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_computing_any_cells_again_changes_nothing(model, clip, seed):
    runner, rng = model.backend.by_cell, np.random.default_rng(seed)
    height, width = 16 * rng.integers(1, (10, 14)) if seed else (16, 16)
    picture = np.ascontiguousarray(clip[0][:height, :width])
    (first,) = whole(runner, [picture])
    expected = runner.maps([first] * 3).copy()
    again = runner.encode(picture, rng.random(first.chosen.shape) < 0.3, first)
    assert runner.maps([again] * 3) == pytest.approx(expected, abs=1e-4)


def test_cells_that_are_not_chosen_keep_their_maps(model, clip):
    runner = model.backend.by_cell
    (first,) = whole(runner, clip[:1])
    before, chosen = runner.maps([first] * 3).copy(), ~every_cell(clip[0])
    chosen[2:4, 5] = True
    after = runner.maps([runner.encode(255 - clip[0], chosen, first)] * 3)
    assert ((after != before).any(0) == chosen.repeat(8, 0).repeat(8, 1)).all()


def test_a_cache_that_cannot_be_written_gives_the_same_graphs(tmp_path):
    folder = model_folder("default")
    (tmp_path / "file").touch()
    kept, unkept = (
        GraphChoice(cache).by_cell(folder, tuple(folder / name for name in GRAPHS))
        for cache in (tmp_path / "graphs", tmp_path / "file" / "graphs")
    )
    assert kept == unkept
    assert len(list((tmp_path / "graphs").iterdir())) == 3


def test_a_model_whose_cells_fail_the_self_check_runs_whole(monkeypatch, caplog):
    monkeypatch.setattr(CellRunner, "maps", lambda *_: np.full((8, 8, 8), -9, np.float32))
    with caplog.at_level(logging.WARNING):
        assert load_model(device="cpu").backend.by_cell is None
    assert "economy will compute whole pictures" in caplog.text
