from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from headcount import analyze, offline
from headcount.bundled import SAMPLE_CLIP
from headcount.render.privacy import picture_of
from headcount.settings.camera import SourceSettings
from tests.rig import media
from tests.rig.service import headcount


def first_picture(model, **settings):
    settings = SourceSettings(privacy="blur", **settings)
    with offline.open_source(str(SAMPLE_CLIP), settings, None) as recording:
        analysed = next(offline.run(recording, model, settings))
    return picture_of(analysed, settings), analysed.result["heads"]


def detail(picture, head):
    x, y, reach = round(head["x"]), round(head["y"]), round(head["size"] / 2)
    patch = picture[y - reach : y + reach, x - reach : x + reach]
    return abs(cv2.Laplacian(patch, cv2.CV_32F)[1:-1, 1:-1]).mean()


@pytest.fixture(scope="module")
def heads():
    return next(analyze(SAMPLE_CLIP))["heads"]


def test_heads_are_blurred_and_the_rest_is_left(model, heads):
    (clear,), (blurred, _) = media.sample_frames(1), first_picture(model)
    assert len(heads) >= 3
    assert all(detail(blurred, head) < 0.3 * detail(clear, head) for head in heads)
    assert (abs(blurred.astype(int) - clear).max(2) < 8).mean() > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"crop": (0, 0.8, 0.3, 1)},
        {"masks": [{"id": "all", "points": [(0, 0), (1, 0), (1, 0.8), (0, 0.8)]}]},
        {"threshold": 0.999999},
    ],
    ids=["outside the crop", "masked", "under the threshold"],
)
def test_heads_that_are_not_counted_are_blurred_too(model, heads, settings):
    (clear,), (blurred, counted) = media.sample_frames(1), first_picture(model, **settings)
    assert len(counted) < len(heads)
    assert all(detail(blurred, head) < 0.3 * detail(clear, head) for head in heads)


def test_heads_that_the_detector_misses_altogether_are_blurred_as_they_move(model, heads):
    settings = SourceSettings(privacy="blur")
    with offline.open_source(str(SAMPLE_CLIP), settings, None) as recording:
        analysed = next(offline.run(recording, model, settings))
    missed = replace(analysed, detections=analysed.detections.select(np.empty(0, int)))
    (clear,), blurred = media.sample_frames(1), picture_of(missed, settings)
    assert all(detail(blurred, head) < 0.3 * detail(clear, head) for head in heads)


def test_a_result_from_before_blurring_was_asked_for_is_blurred_all_over(model):
    settings = SourceSettings(max_side=64)
    with offline.open_source(str(SAMPLE_CLIP), settings, None) as recording:
        analysed = next(offline.run(recording, model, settings))
    (clear,), blurred = media.sample_frames(1), picture_of(analysed, SourceSettings(privacy="blur"))
    lawn = {"x": 200, "y": 450, "size": 100}
    assert detail(blurred, lawn) < 0.3 * detail(clear, lawn)


def test_analyze_keeps_to_the_setting(tmp_path, heads):
    (clear,), config = media.sample_frames(1), tmp_path / "camera.yaml"
    flags = "--config", config, "--frames", tmp_path / "frames", "--video", tmp_path / "out.mp4"
    image = media.write_image(tmp_path / "one.png", clear)
    config.write_text("privacy: no_pictures")
    assert "neither --video nor --frames" in headcount("analyze", image, *flags).stderr
    config.write_text("privacy: blur")
    assert headcount("analyze", image, *flags).returncode == 0
    with av.open(tmp_path / "out.mp4") as video:
        film = next(video.decode(video=0)).to_ndarray(format="rgb24")
    saved = cv2.imread(str(tmp_path / "frames" / "one.jpg"))
    inner = [head | {"size": 0.7 * head["size"]} for head in heads]
    for picture in (saved, film):
        assert np.mean([detail(picture, head) / detail(clear, head) for head in inner]) < 0.5
