"""The teacher's whole path, on DINOv2-small."""

import json
import sys

import huggingface_hub.constants
import numpy as np
import pytest

from headcount import analyze
from headcount_models.metrics.points import Score, within_radius
from tests.rig import media


def places(result):
    return np.reshape([(head["x"], head["y"]) for head in result["heads"]], (-1, 2))


def test_a_teacher_learns_from_a_few_pictures_and_works_as_a_model(tmp_path, command):
    pictures = [each[128:320, 400:688] for each in media.sample_frames(120)[::12]]
    found = list(analyze(pictures, source_fps=5, still=True))
    boxes = [
        [np.add((h["x"], h["y"]) * 2, np.array([-1, -1, 1, 1]) * h["size"] / 2) for h in heads]
        for heads in (each["heads"] for each in found)
    ]
    media.write_voc(tmp_path / "set", list(zip(pictures, boxes, strict=True)))
    options = "--architecture", "teacher", "--preset", "light", "--steps", 60, "--batch", 2
    run = command("train", *options, "--data", tmp_path / "set", "--out", tmp_path / "small")
    assert not run.failed, run.stderr

    media.write_image(still := tmp_path / "still.png", pictures[5])
    run = command("analyze", still, "--model", tmp_path / "small", "--device", "cpu")
    assert "s for a frame" in run.stderr
    result = json.loads(run.stdout)
    assert result["model"] == "small"
    assert Score().add(within_radius(places(result), places(found[5]), 10)).f1 >= 0.7
    assert "nothing to export" in command("export", tmp_path / "small").stderr


@pytest.mark.parametrize("lack", ["extra", "hub", "folder"])
def test_the_teacher_says_what_it_lacks(tmp_path, command, small_clip, monkeypatch, lack):
    env, cure = {}, "pip install '.[teach]'"
    if lack == "extra":
        monkeypatch.setitem(sys.modules, "headcount.inference.teacher_backend", None)
    elif lack == "hub":
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        cure = "set HEADCOUNT_PRETRAINED_DIR"
    else:
        env, cure = {"HEADCOUNT_PRETRAINED_DIR": str(tmp_path)}, "dinov2-base: must hold"
    run = command("analyze", small_clip, "--model", "teacher", **env)
    assert run.failed
    assert cure in run.stderr
