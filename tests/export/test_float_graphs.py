"""The float forms of a folder's int8 graphs, and the choice between the forms."""

import shutil

import onnx
import onnxruntime
import pytest

from headcount.bundled import DEFAULT_MODELS, MODELS
from headcount.inference import loading, self_check
from headcount.inference.backend import HostBackend
from headcount.inference.loading import load_model, model_folder
from headcount_export import float_graphs, graph_choice
from headcount_export.float_graphs import in_float16, in_float32
from headcount_export.graph_choice import GraphChoice
from headcount_export.onnx_runner import OnnxEmbedder, OnnxRunner
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, architecture_of
from headcount_models.patches import similarity

ACSIAM = model_folder("default", "acsiam")
STORED = ACSIAM / ENCODER_GRAPH
EXPORTED = [each for each in sorted(MODELS.iterdir()) if architecture_of(each) != "teacher"]


@pytest.mark.parametrize("derive", [in_float32, in_float16])
@pytest.mark.parametrize("folder", EXPORTED, ids=lambda folder: folder.name)
def test_a_derived_graph_agrees_with_the_checkpoint(tmp_path, folder, derive):
    for graph in folder.glob("*.onnx"):
        onnx.save(derive(graph), tmp_path / graph.name)
        assert not float_graphs.is_int8(tmp_path / graph.name)
    encoder = tmp_path / ENCODER_GRAPH
    if architecture_of(folder) == "gnanet":
        runner = OnnxRunner(folder, graphs=(encoder, tmp_path / HEAD_GRAPH))
        found = self_check.reference_heads(HostBackend(runner))
        self_check.check(self_check.stored_reference(folder, "checkpoint"), [found])
    else:
        features = self_check.reference_features(folder, OnnxEmbedder(encoder))
        assert similarity(features, self_check.stored_features(folder, "checkpoint")).min() > 0.97


def test_cuda_is_given_float16_but_for_each_last_convolution(monkeypatch):
    graphs = []

    class OnTheCpu(onnxruntime.InferenceSession):
        def __init__(self, graph, options, providers):
            graphs.append(onnx.load_from_string(graph).graph)
            super().__init__(graph, options, providers[1:])

        def get_providers(self):
            return ["CUDAExecutionProvider"]

    monkeypatch.setattr(loading, "missing_gpu", lambda: None)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", OnTheCpu)
    named = {kind: DEFAULT_MODELS[kind] for kind in ("acsiam", "macn")}
    load_model(backend="onnxruntime", device="cuda", **named)
    assert len(graphs) == 5
    for graph in graphs:
        types = {each.name: each.data_type for each in graph.initializer}
        *others, last = (types[node.input[1]] for node in graph.node if node.op_type == "Conv")
        assert (set(others), last) == ({onnx.TensorProto.FLOAT16}, onnx.TensorProto.FLOAT)


def float_takes(monkeypatch, share_of_int8):
    monkeypatch.setattr(graph_choice, "_least_times_s", lambda *_: [1.0, share_of_int8])


@pytest.mark.parametrize(("share", "int8"), [(0.5, False), (0.95, True), (2.0, True)])
def test_the_clearly_faster_form_is_taken_and_never_changed(tmp_path, monkeypatch, share, int8):
    float_takes(monkeypatch, share)
    chosen = GraphChoice(tmp_path).for_embedder(ACSIAM)
    assert float_graphs.is_int8(chosen) == int8
    float_takes(monkeypatch, 0.1 if int8 else 10)
    assert GraphChoice(tmp_path).for_embedder(ACSIAM) == chosen


def test_another_processor_makes_its_own_choice(tmp_path, monkeypatch):
    float_takes(monkeypatch, 0.5)
    assert GraphChoice(tmp_path).for_embedder(ACSIAM) != STORED
    float_takes(monkeypatch, 2)
    monkeypatch.setattr(graph_choice, "_processor", lambda: ["another"])
    assert GraphChoice(tmp_path).for_embedder(ACSIAM) == STORED


def test_where_no_choice_can_be_kept_the_stored_graph_runs(tmp_path, monkeypatch):
    float_takes(monkeypatch, 0.5)
    (tmp_path / "file").touch()
    assert GraphChoice(tmp_path / "file" / "graphs").for_embedder(ACSIAM) == STORED


def test_a_float32_folder_runs_as_it_is(tmp_path, monkeypatch):
    float_takes(monkeypatch, 0.5)
    folder = shutil.copytree(ACSIAM, tmp_path / "model")
    onnx.save(in_float32(STORED), folder / ENCODER_GRAPH)
    assert GraphChoice(tmp_path).for_embedder(folder) == folder / ENCODER_GRAPH


def test_a_float_form_that_fails_the_self_check_gives_way_to_int8(tmp_path, monkeypatch):
    def spoilt(path):
        model = in_float32(path)
        for node in model.graph.node:
            node.op_type = node.op_type.replace("Relu", "Neg")
        return model

    float_takes(monkeypatch, 0.5)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(float_graphs, "in_float32", spoilt)
    found = self_check.reference_heads(load_model(device="cpu").backend)
    stored = self_check.reference_heads(HostBackend(OnnxRunner(model_folder("default"))))
    assert found.score.tolist() == stored.score.tolist()
    assert any(each.stat().st_size for each in tmp_path.rglob("*.onnx"))
