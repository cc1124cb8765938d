"""`headcount audit`."""

import base64
import json
import re

import cv2
import numpy as np
import pytest
from scipy.stats import binomtest

from headcount import analyze
from headcount.evaluation.audit import f1_interval
from headcount.evaluation.crossings import counted_crossings
from tests.rig import media
from tests.rig.service import headcount

CONFIG = {"lines": [{"id": "door", "points": [[0.5, 0], [0.5, 1]]}]}


@pytest.mark.parametrize(("right", "wrong"), [(0, 3), (5, 0), (9, 2), (900, 200)])
def test_the_interval_is_the_exact_binomial_one_as_an_f1(right, wrong):
    shares = np.array(binomtest(right, right + wrong).proportion_ci())
    assert f1_interval(right, wrong) == pytest.approx(2 * shares / (1 + shares), abs=0.001)


@pytest.mark.slow
def test_disagreements_with_a_tally_are_scored_and_shown(tmp_path):
    pictures = [each[120:376, 280:600] for each in media.sample_frames(120)[::2]]
    video = media.write_video(tmp_path / "<b>.mp4", pictures, fps=5)
    *others, last = counted_crossings(analyze(video, config=CONFIG))
    assert others
    # The tally leaves one out, and has one more that nothing is near.
    rows = [f"{each.time_s + 0.4:.1f};{each.direction.upper()};door" for each in others]
    text = "\n".join(["Time;Direction;Line", *rows, "0:00:06;in;corner"]).replace(".", ",")
    (tmp_path / "tally.csv").write_text(text, "utf-8-sig")
    corner = {"id": "corner", "points": [[0, 0.99], [0.01, 0.99]]}
    (tmp_path / "camera.yaml").write_text(json.dumps({"lines": [*CONFIG["lines"], corner]}))

    flags = "--config", "camera.yaml", "--tally", "tally.csv", "--report", "audit.html"
    run = headcount("audit", video, *flags, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    figures, right = json.loads(run.stdout), len(others)
    assert [figures[name] for name in ("right", "false", "missed")] == [right, 1, 1]
    assert figures["f1"] == round(right / (right + 1), 3)
    assert figures["f1_interval"][0] < figures["f1"] < figures["f1_interval"][1]
    assert figures["lines"]["door"][last.direction]["error"] == 1
    assert figures["lines"]["corner"]["in"] == {
        "tallied": 1,
        "counted": 0,
        "error": -1,
        "relative_error": -1,
    }
    assert {(each["kind"], each["pts"]) for each in figures["disagreements"]} == {
        ("false", last.time_s),
        ("missed", 6),
    }

    page = (tmp_path / "audit.html").read_text()
    assert "<b>" not in page
    sections = page.split("<section>")[1:]
    assert len(sections) == 2
    assert all("<img" in section for section in sections)
    (missed,) = (section for section in sections if "(missed)" in section)
    shown = re.findall(r'base64,([^"]+)" alt="The frame at 0:00:(\S+)"', missed)
    assert [float(seconds) for _, seconds in shown] == pytest.approx([5, 5.5, 6, 6.5, 7], abs=0.11)
    encoded = np.frombuffer(base64.b64decode(shown[2][0]), np.uint8)
    picture = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
    assert np.argmin([cv2.absdiff(picture, each).mean() for each in pictures]) == 30


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "report", "cause"),
    [
        ({}, "a.html", "has no `lines`"),
        (CONFIG | {"privacy": "no_pictures"}, "a.html", "does not allow --report"),
        (CONFIG, "tally.csv", "would be overwritten"),
    ],
)
def test_what_cannot_be_audited_is_refused(tmp_path, small_clip, config, report, cause):
    (tmp_path / "camera.yaml").write_text(json.dumps(config))
    (tmp_path / "tally.csv").write_text("time,direction\n")
    flags = "--config", "camera.yaml", "--tally", "tally.csv", "--report", report
    run = headcount("audit", small_clip, *flags, cwd=tmp_path)
    assert run.returncode == 1
    assert cause in run.stderr
