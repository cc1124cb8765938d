import json

import huggingface_hub.constants
import pytest

from headcount.inference.loading import model_folder
from headcount.teaching import labelling
from headcount_models.folder import WEIGHTS
from tests.rig import media


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """It is so small that the teacher is quick."""
    frames = [each[150:246, 470:598] for each in media.sample_frames(120)[::4]]
    return media.write_video(tmp_path_factory.mktemp("teach") / "gate.mp4", frames, fps=2)


def test_teach_resumes_after_each_stop_and_writes_a_model_and_a_page(
    clip, tmp_path, command, monkeypatch
):
    out, seen, load = tmp_path / "gate", [], labelling.load_teacher
    teach = "teach", clip, "--out", out, "--frames", 10, "--steps", 2
    with monkeypatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        patch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        assert "from the Hugging Face hub" in command(*teach).stderr
    assert "another source or other settings" in command(*teach, "--fps", 1).stderr

    class Stopping:
        """The real teacher, whose fourth frame meets a full disk."""

        teacher = None

        def __init__(self, request):
            Stopping.teacher = Stopping.teacher or load(request)

        def heads(self, picture):
            seen.append(picture)
            if len(seen) == 4:
                raise OSError(28, "No space left on device")
            return self.teacher.heads(picture)

    monkeypatch.setattr(labelling, "load_teacher", Stopping)
    assert "No space left" in command(*teach).stderr
    assert not (out / "model.json").exists()
    monkeypatch.setattr("headcount.teaching.fine_tuning.gain_of", lambda *_: "unclear")
    run = command(*teach)
    assert not run.failed, run.stderr
    assert (len(seen), "picking" in run.stderr, "training" in run.stderr) == (11, False, True)
    assert "data:image/jpeg" in (out / "report.html").read_text()
    assert not list(out.rglob("*.jpg"))
    assert (out / WEIGHTS).read_bytes() != (model_folder("default") / WEIGHTS).read_bytes()
    results = command("analyze", clip, "--model", out, "--fps", 0.2).stdout.splitlines()
    assert json.loads(results[0])["model"] == "gate"
    assert "holds a model already" in command(*teach).stderr


def test_teach_refuses_what_it_cannot_learn_from(clip, tmp_path, command):
    (config := tmp_path / "camera.yaml").write_text("privacy: no_pictures")
    out = "--out", tmp_path / "gate"
    assert "privacy" in command("teach", clip, *out, "--config", config).stderr
    assert "teacher" in command("teach", clip, *out, "--model", "teacher").stderr
    assert "longer recording" in command("teach", clip, *out, "--minutes", 0.02).stderr
