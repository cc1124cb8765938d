"""The commands of the two appearance models."""

import json

import av
import numpy as np
import pytest

from headcount import analyze
from headcount.bundled import SAMPLE_CLIP
from headcount.evaluation.site_crops import gather
from headcount.settings.camera import SourceSettings
from tests.rig import media
from tests.rig.people import gliding_target, write_market, write_otb


@pytest.fixture
def succeed(command):
    def run(*arguments):
        done = command(*arguments)
        assert not done.failed, done.stderr
        return done

    return run


def test_reid_trains_exports_and_is_scored(tmp_path, succeed):
    data, out = write_market(tmp_path / "site"), tmp_path / "coats"
    flags = "--architecture", "reid", "--steps", 12, "--batch", 16, "--validate-every", 12
    assert "int8 against torch" in succeed("train", "--data", data, "--out", out, *flags).stdout
    figures = json.loads(succeed("eval", data, "--model", out).stdout)
    assert (figures["model"], figures["queries"], figures["gallery"]) == ("coats", 8, 24)
    assert figures["map"] > 0.7


def test_acsiam_trains_exports_and_is_scored(tmp_path, succeed):
    data, out = write_otb(tmp_path / "Glide"), tmp_path / "glider"
    flags = "--architecture", "acsiam", "--steps", 10, "--batch", 4, "--validate-every", 10
    succeed("train", "--data", data, "--out", out, "--no-export", *flags)
    assert "fp32 graph" in succeed("export", out, "--data", data, "--precision", "fp32").stdout
    figures = json.loads(succeed("eval", data, "--model", out).stdout)
    assert figures["precision"] == figures["sequences"]["Glide"]["precision"] == 1


def test_adapt_leaves_a_folder_that_is_served(tmp_path, small_clip, succeed, command):
    crops, out = write_market(tmp_path / "site", 12), tmp_path / "new" / "hall"
    run = succeed("adapt", crops, "--out", out, "--rounds", 2, "--steps", 2, "--min-size", 3)
    assert "round 2 of 2" in run.stderr
    assert f"--reid-model {out}" in run.stdout
    assert list(out.parent.iterdir()) == [out]
    assert next(analyze(small_clip, reid_model=out))["frame"] == 0
    assert "new or empty folder" in command("adapt", crops, "--out", out).stderr


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("no cluster", "0 clusters formed"), ("no area", "line.png: a crop of 1×40")],
)
def test_a_site_that_cannot_be_adapted_to_leaves_nothing(tmp_path, command, fault, cause):
    crops = write_market(tmp_path / "site", 4) / "bounding_box_train"
    if fault == "no area":
        media.write_image(crops / "line.png", np.zeros((40, 1, 3), np.uint8))
    run = command("adapt", crops, "--out", tmp_path / "model", "--radius", 0.0001)
    assert (run.status, cause in run.stderr) == (1, True), run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["site"]


def test_a_video_gives_crops_of_its_walkers(model, sample_clip):
    crops = gather([str(sample_clip)], lambda: model, SourceSettings(), (64, 128))
    assert len(crops) >= 12
    # They wear dark coats, on a bright road.
    assert np.mean([crop[25:60, 24:40].mean() < crop[25:60, :8].mean() for crop in crops]) > 0.8


def test_follow_writes_a_box_for_every_frame_and_draws_it(tmp_path, succeed):
    pictures, boxes = gliding_target()
    clip, drawn = media.write_video(tmp_path / "glide.mp4", pictures), tmp_path / "drawn.mp4"
    run = succeed("follow", clip, "--box", "40, 60, 45, 100", "--video", drawn)
    records = [json.loads(line) for line in run.stdout.splitlines()]
    assert np.array([each["box"] for each in records]) == pytest.approx(boxes, abs=7)
    with av.open(drawn) as video:
        assert video.streams.video[0].frames == len(records) == 12


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ("900,10,20,20", "outside the picture of 768×576"),
        ("10,10,0,20", "no area"),
        ("10,10,20", "four numbers"),
        ("10,10,nan,20", "four numbers"),
    ],
)
def test_a_bad_box_is_named_and_leaves_the_output_as_it_was(tmp_path, command, box, cause):
    out = tmp_path / "boxes.jsonl"
    out.write_text("earlier")
    run = command("follow", SAMPLE_CLIP, "--box", box, "--out", out)
    assert (run.status, cause in run.stderr, out.read_text()) == (1, True, "earlier"), run.stderr
