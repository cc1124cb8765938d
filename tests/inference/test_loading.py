import json
import shutil
import sys

import onnxruntime
import pytest
import torch

from headcount import HeadcountError, analyze
from headcount.inference import loading, self_check
from headcount.inference.backends import BACKENDS
from headcount.inference.loading import load_embedding, load_model, model_folder
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.gnanet.peaks import Heads
from headcount_models.reid.config import ReidConfig
from tests.rig import media
from tests.rig.service import headcount


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(model_folder("default"), tmp_path / "model")


@pytest.fixture
def gpu_without_libraries(monkeypatch):
    monkeypatch.setattr(loading, "missing_gpu", lambda: None)
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])


@pytest.mark.parametrize(
    "command",
    [
        ["serve", "--backend", "tensorrt"],
        ["serve", "--device", "cuda"],
        ["bench", "--backend", "torch", "--device", "cuda"],
        ["export", "default", "--target", "tensorrt"],
    ],
)
def test_asking_for_a_gpu_that_is_not_there_fails_with_cause_and_cure(command):
    run = headcount(*command)
    assert (run.returncode, run.stdout) == (1, "")
    assert "NVIDIA driver" in run.stderr
    assert "leave --backend and --device at auto" in run.stderr


@pytest.mark.parametrize(
    ("backend", "cure"),
    [
        ("tensorrt", r"pip install '\.\[tensorrt\]'"),
        ("torch", "install a CUDA build"),
        ("onnxruntime", "pip install 'onnxruntime-gpu"),
    ],
)
@pytest.mark.usefixtures("gpu_without_libraries")
def test_a_missing_library_is_named(backend, cure):
    with pytest.raises(HeadcountError, match=f"{backend} cannot run on cuda: .*{cure}"):
        load_model(backend=backend, device="cuda")


@pytest.mark.usefixtures("gpu_without_libraries")
def test_auto_says_what_it_passed_over_and_what_it_took(caplog):
    model = load_model()
    assert (model.backend_name, model.device) == ("onnxruntime", "cpu")
    assert [line.split()[0] for line in caplog.messages] == ["tensorrt", "torch", "onnxruntime"]


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_is_listed_but_does_not_load_is_found_out(monkeypatch):
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(loading, "missing_gpu", lambda: None)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *given, providers: real(*given, providers[1:])
    )
    with pytest.raises(HeadcountError, match="CUDA provider did not load"):
        load_model(backend="onnxruntime", device="cuda")


def test_tensorrt_on_the_cpu_is_refused():
    with pytest.raises(HeadcountError, match="no back end tensorrt on cpu"):
        load_model(backend="tensorrt", device="cpu")


@pytest.mark.parametrize(("backend", "form"), [("onnxruntime", "graphs"), ("torch", "checkpoint")])
def test_a_back_end_that_disagrees_with_the_reference_does_not_serve(folder, backend, form):
    load_model(str(folder), backend, "cpu")
    stored = json.loads((folder / "reference.json").read_text())
    stored[form] = [[x + 20, *rest] for x, *rest in stored[form]]
    (folder / "reference.json").write_text(json.dumps(stored))
    with pytest.raises(HeadcountError, match=r"disagrees with reference\.json"):
        load_model(str(folder), backend, "cpu")


def test_the_check_allows_rounding_and_refuses_lost_invented_or_weakened_heads():
    right = self_check.stored_reference(model_folder("default"), "graphs")
    self_check.check(right, [Heads(right.xy + 1, right.score - 0.1, right.size)])
    few, weak = right.select([0, 1]), Heads(right.xy, right.score / 2, right.size)
    for expected, found in [(right, few), (few, right), (right, weak), (right, right.select([]))]:
        with pytest.raises(HeadcountError, match="disagrees"):
            self_check.check(expected, [expected, found])


def test_a_folder_that_was_never_exported_runs_in_torch_alone(folder):
    (folder / "reference.json").unlink()
    assert load_model(str(folder), "torch", "cpu").backend_name == "torch"
    with pytest.raises(HeadcountError, match="run `headcount export`"):
        load_model(str(folder), device="cpu")


@pytest.mark.parametrize("kind", [ReidConfig, ACSiamConfig])
@pytest.mark.parametrize(("backend", "form"), [("onnxruntime", "graphs"), ("torch", "checkpoint")])
def test_the_tracking_models_check_themselves_too(tmp_path, kind, backend, form):
    folder = shutil.copytree(model_folder("default", kind.architecture), tmp_path / "model")
    load_embedding(str(folder), kind, backend, "cpu")
    stored = json.loads((folder / "reference.json").read_text())
    (folder / "reference.json").write_text(json.dumps(stored | {form: stored[form][::-1]}))
    with pytest.raises(HeadcountError, match=r"disagree with reference\.json"):
        load_embedding(str(folder), kind, backend, "cpu")


@pytest.mark.parametrize(
    ("given", "flag"),
    [
        ({"model": "mmf-compact-1"}, "--reid-model"),
        ({"reid": "acsiam-compact-1"}, "--acsiam-model"),
        ({"acsiam": "gnanet-light-2"}, "--model"),
    ],
)
def test_a_model_of_another_kind_is_sent_to_its_flag(given, flag):
    with pytest.raises(HeadcountError, match=f"take it as {flag}"):
        load_model(**given)


def test_acsiam_and_macn_are_loaded_only_when_they_are_used(monkeypatch):
    loaded, starters = [], BACKENDS["onnxruntime", "cpu"]

    def embedder(folder, live):
        loaded.append(folder.name.partition("-")[0])
        return starters.embedder(folder, live)

    monkeypatch.setitem(BACKENDS, ("onnxruntime", "cpu"), starters._replace(embedder=embedder))
    pictures = media.sample_frames(3)
    list(analyze(pictures, source_fps=5, max_side=128, device="cpu"))
    assert loaded == ["mmf"]
    list(analyze(pictures, source_fps=5, max_side=128, device="cpu", counter="density"))
    assert loaded == ["mmf", "mmf", "macn"]
