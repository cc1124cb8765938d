"""Interlaced video counts as the same scene does without interlacing."""

import av
import numpy as np
import pytest

import headcount
from headcount.ingest.deinterlacing import deinterlaced
from tests.rig import media

WALKERS = np.s_[100:340, 400:720]


def woven(top, bottom):
    picture = top.copy()
    picture[1::2] = bottom[1::2]
    return picture


def stored(picture, kind="yuv420p"):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24").reformat(format=kind)


@pytest.mark.parametrize("kind", ["yuv420p", "yuvj422p", "nv12", "gray"])
@pytest.mark.parametrize("height", [240, 239])
def test_combs_go_and_what_stands_still_keeps_its_detail(kind, height):
    top = media.sample_frames(1)[0][:height, :322]
    bottom = top.copy()
    bottom[60:180, 200:260] = 255
    combed = stored(woven(top, bottom), kind)
    before = combed.to_ndarray(format="gray").copy()
    truth, mended = (
        each.to_ndarray(format="gray").astype(int)
        for each in (stored(top, kind), deinterlaced(combed))
    )
    assert np.abs(mended - truth)[60:180, 200:260].mean() < 3
    assert np.mean(mended[:, :180] == truth[:, :180]) > 0.95
    assert np.array_equal(combed.to_ndarray(format="gray"), before)


def test_progressive_pictures_are_left_alone_though_they_are_noisy():
    rng, (scene,) = np.random.default_rng(0), media.sample_frames(1)
    for spread in (0, 10):
        grain = rng.normal(0, spread, (*scene.shape[:2], 1))
        frame = stored((scene + grain).clip(0, 255).astype(np.uint8))
        assert deinterlaced(frame) is frame


def test_an_interlaced_file_gives_the_count_of_the_progressive_one(tmp_path):
    fields = [each[WALKERS] for each in media.sample_frames(12)]
    clips = {"whole": fields[::2], "woven": [*map(woven, fields[::2], fields[1::2])]}
    whole, interlaced = (
        sum(each["count"] for each in headcount.analyze(path, reid=False))
        for path in (media.write_video(tmp_path / f"{n}.mp4", c, fps=5) for n, c in clips.items())
    )
    assert whole >= 6
    assert interlaced == pytest.approx(whole, rel=0.1)
