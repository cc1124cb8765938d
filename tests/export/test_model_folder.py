import json
import shutil

import pytest

from headcount import HeadcountError
from headcount.inference.loading import load_model, model_folder
from headcount_export import compile as compiling
from headcount_export.onnx_runner import OnnxRunner
from headcount_export.parity import compare
from headcount_models.data.labels import LabelledPicture, LabelledSet, Labels
from headcount_models.gnanet.runner import TorchRunner
from tests.rig import media


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(model_folder("default"), tmp_path / "model")


@pytest.fixture
def clips(tmp_path):
    frames = media.sample_frames(30)[::2]
    paths = [media.write_image(tmp_path / f"{n}.png", frame) for n, frame in enumerate(frames)]
    return [
        LabelledPicture(paths[n], Labels.of_points([]), (paths[n - 1], paths[n + 1]))
        for n in (1, 5, 9, 13)
    ]


def test_the_shipped_graphs_agree_with_the_shipped_checkpoint(folder, clips, model):
    parity = compare(TorchRunner.load(folder), OnnxRunner(folder), clips, model.threshold)
    assert parity.heads >= 10
    assert parity.agreement >= 0.9


def test_the_torch_back_end_finds_the_same_strongest_head(model):
    def strongest(backend):
        clip = [backend.encode(media.sample_frames(1)[0][:570, :750])] * 3
        return backend.locate(clip, (750, 570), model.threshold).xy

    assert (
        abs(strongest(load_model(backend="torch").backend) - strongest(model.backend)[0])
        .max(1)
        .min()
        < 2
    )


def test_graphs_that_disagree_with_torch_are_not_written(folder, clips, monkeypatch):
    def write_other_graphs(network, target):
        for graph in folder.glob("*.onnx"):
            shutil.copy(graph, target)

    monkeypatch.setattr(compiling, "write_graphs", write_other_graphs)
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    with pytest.raises(HeadcountError, match="differ from torch"):
        compiling.compile_folder(folder, [LabelledSet("sample", clips[:1], [])], "fp32")
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "content", "backend", "message"),
    [
        ("model.json", "{", "auto", "model.json: is damaged"),
        ("model.json", json.dumps({"format": 3}), "auto", "upgrade headcount"),
        ("head.onnx", "words", "auto", "head.onnx: is damaged"),
        ("reference.json", "[]", "auto", "reference.json: is damaged"),
        ("reference.json", json.dumps({"format": 2}), "auto", "upgrade headcount"),
        ("weights.safetensors", "words", "torch", "weights.safetensors: cannot be loaded"),
    ],
)
def test_a_damaged_folder_is_named(folder, name, content, backend, message):
    (folder / name).write_text(content)
    with pytest.raises(HeadcountError, match=message):
        load_model(str(folder), backend)
