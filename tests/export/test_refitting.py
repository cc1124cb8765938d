import shutil

import pytest
import torch

from headcount.inference.loading import bundled_finders, model_folder
from headcount_export.onnx_runner import OnnxRunner
from headcount_export.parity import compare
from headcount_export.refitting import refit_graphs
from headcount_models.data.labels import LabelledPicture, Labels
from headcount_models.folder import MANIFEST
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.runner import TorchRunner
from tests.rig import media


@pytest.mark.parametrize("name", bundled_finders())
def test_refitted_graphs_give_the_maps_of_the_changed_weights(name, tmp_path):
    network, origin = load_network(model_folder(name)), model_folder(name)
    torch.manual_seed(0)
    for weights in network.parameters():
        weights.data *= 1 + 0.1 * torch.randn_like(weights)
    shutil.copy(origin / MANIFEST, tmp_path)
    assert refit_graphs(network, origin, tmp_path)
    path = media.write_image(tmp_path / "a.png", media.sample_frames(1)[0][150:342, 200:520])
    pictures = [LabelledPicture(path, Labels.of_points([]))]
    assert compare(TorchRunner(network), OnnxRunner(tmp_path), pictures, 0.5).map_error < 0.01
    assert compare(TorchRunner(network), OnnxRunner(origin), pictures, 0.5).map_error > 0.1
