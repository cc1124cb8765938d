"""The plain install, made outside the checkout as a user would."""

import json
import subprocess
import sys
import zipfile

import pytest

from headcount.bundled import DEFAULT_MODELS
from tests.rig.media import ROOT
from tests.rig.service import Service, headcount


def pip(python, *arguments):
    command = [sys.executable, "-m", "pip", "--python", python, "-q", *arguments]
    subprocess.run(command, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "-w", folder, ROOT)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


def test_the_wheel_keeps_to_its_size_limits(wheel):
    with zipfile.ZipFile(wheel) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    for model, limit in {"gnanet": 15e6, "reid": 8e6, "acsiam": 8e6, "macn": 8e6}.items():
        folder = f"headcount/bundled/models/{DEFAULT_MODELS[model]}/"
        assert sizes[f"{folder}weights.safetensors"]
        assert sum(size for name, size in sizes.items() if name.startswith(folder)) < limit
    assert sizes["headcount/bundled/sample.mp4"] < 2e6
    assert sizes["headcount/bundled/verifier.onnx"] < wheel.stat().st_size < 60e6


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_analyze_and_demo_run_without_torch(tmp_path, wheel, environment, sample_clip, origin):
    python, command = environment / "bin" / "python", [environment / "bin" / "headcount"]
    pip(python, "uninstall", "-y", "headcount")
    source = wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"
    pip(python, "install", "--no-compile", "-c", ROOT / "constraints.txt", source)
    assert not list(environment.glob("lib/*/site-packages/torch"))

    run = headcount("analyze", sample_clip, command=command, cwd=tmp_path)
    assert json.loads(run.stdout.splitlines()[0])["count"] >= 2
    with Service(tmp_path, command=[*command, "demo"]) as service:
        assert service.frames("demo", 3)[-1]["count"] >= 2
        assert f"{service.url}/v1/cameras/demo/snapshot.jpg" in service.log()
        for file in "uplot/uPlot.min.css", "preact/preact.mjs":
            assert service.http.get(f"/console/vendor/{file}").is_success

    run = headcount("train", "--data", ".", "--out", "model", command=command, cwd=tmp_path)
    assert "pip install '.[train]'" in run.stderr
