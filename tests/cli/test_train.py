import json
import subprocess

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from headcount import HeadcountError, analyze
from tests.rig import media
from tests.rig.service import COMMAND, headcount


def test_train_then_export_gives_a_model_that_finds_what_it_was_taught(tmp_path, command):
    data, out = media.write_voc(tmp_path / "discs", media.discs(20)), tmp_path / "spots"
    flags = "--steps", 100, "--batch", 2, "--validate-every", 100, "--no-export"
    run = command("train", "--data", data, "--out", out, *flags)
    assert not run.failed, run.stderr
    assert json.loads((out / "model.json").read_text())["training"]["validation"]["discs F1"] > 0.9

    picture, boxes = next(media.discs(1, seed=1))
    unseen = media.write_image(tmp_path / "unseen.png", picture)
    with pytest.raises(HeadcountError, match="run `headcount export`"):
        next(analyze(unseen, model=out))
    run = headcount("export", out, "--data", data, "--precision", "int8")
    assert (run.returncode, run.stderr) == (0, "")
    assert (out / "reference.json").exists()
    assert "int8 against torch" in run.stdout
    assert b"site-packages" not in (out / "head.onnx").read_bytes()

    (result,) = analyze(unseen, model=out)
    assert (result["model"], result["count"]) == ("spots", 5)
    found = [(head["x"], head["y"]) for head in result["heads"]]
    assert cdist(np.reshape(boxes, (-1, 2, 2)).mean(1), found).min(1).max() < 5


def write_site(folder, seed):
    """A video of squares, which the shipped model does not take for heads, and their labels."""
    rng, rows = np.random.default_rng(seed), ["frame,x,y"]
    pictures = rng.integers(90, 120, (15, 192, 256, 3), dtype=np.uint8)
    for frame, picture in enumerate(pictures):
        for x, y in rng.integers(20, 44, (4, 2)) + np.outer(range(4), (64, 40)):
            picture[y - 6 : y + 6, x - 6 : x + 6] = 60, 250, 60
            rows.append(f"{frame},{x},{y}")
    folder.mkdir()
    media.write_video(folder / "camera.mp4", pictures, fps=5)
    (folder / "heads.csv").write_text("\n".join(rows))
    return folder


def test_fine_tuning_survives_a_kill_and_leaves_a_better_model_ready_to_serve(tmp_path, command):
    site, later, out = write_site(tmp_path / "a", 0), write_site(tmp_path / "b", 1), tmp_path / "m"
    arguments = ["train", "--from", "default", "--data", site, "--out", out, "--rate", "1"]
    arguments += ["--steps", "50", "--batch", "2", "--validate-every", "10"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        reached = any(line.startswith("step 10 of 50") for line in process.stderr)
        process.kill()
    assert reached

    run = command(*arguments)
    assert not run.failed, run.stderr
    assert "step 50 of" in run.stderr
    assert "step 10 of" not in run.stderr
    before, after = (
        json.loads(command("eval", later, "--model", model).stdout) for model in ("default", out)
    )
    assert before["f1"] < 0.5 < 0.9 < after["f1"]


def test_a_light_student_starts_from_its_teacher(tmp_path, command, monkeypatch):
    monkeypatch.setattr("headcount_models.gnanet.task._SAMPLE_FRAMES", 2)
    data, out = media.write_voc(tmp_path / "discs", media.discs(5)), tmp_path / "light"
    arguments = "train", "--preset", "light", "--teacher", "default", "--data", data, "--out", out
    assert "so give none" in command(*arguments, "--variant", "no-scene").stderr
    run = command(*arguments, "--steps", 1, "--batch", 1, "--no-export")
    assert not run.failed, run.stderr
    saved = json.loads((out / "model.json").read_text())
    assert (saved["config"]["preset"], saved["config"]["feet"]) == ("light", True)
    assert saved["training"]["from"] == "gnanet-compact-3"
