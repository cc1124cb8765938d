import pytest

import headcount

# File: displayed sizes, frames, and frames at 5 FPS, as the folder's README lists them.
EXPECTED = {
    "annex-b.mp4": ([(1920, 1080)], 6, 2),
    "cursed-vfr.mp4": ([(3026, 1386)], 63, 17),
    "h265_bframes.mp4": ([(854, 480)], 30, 5),
    "sample_h265.ts": ([(854, 480)], 30, 5),
    "no-initial-keyframe.ts": ([(626, 352)], 15, 3),
    "sample.avi": ([(960, 400)], 96, 21),
    "sample.flv": ([(1080, 720)], 30, 5),
    "sample_av1.mp4": ([(1080, 720)], 30, 5),
    "sample_fragmented.mp4": ([(1080, 720)], 30, 5),
    "sample_h262_mpeg_audio.ps": ([(640, 426)], 3, 1),
    "sar_2x1.mp4": ([(1280, 360)], 150, 25),
    "test_hevc10.mkv": ([(848, 464)], 110, 19),
    "test_res_change.h264": ([(848, 464), (424, 232)], 96, 16),
    "test_rot_90_deg.mp4": ([(464, 848)], 30, 6),
    "white-1x1.jpg": ([(1, 1)], 1, 1),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_awkward_file_gives_its_frames(shared_data, caplog, name):
    sizes, frames, at_5_fps = EXPECTED[name]
    path = shared_data / "formats" / name
    every = list(headcount.analyze(path, fps=0, max_side=64))
    assert [each["source_frame"] for each in every] == list(range(frames))
    assert list(dict.fromkeys((each["width"], each["height"]) for each in every)) == sizes
    assert len(list(headcount.analyze(path, max_side=64))) == pytest.approx(at_5_fps, abs=1)
    assert ("cut short" in caplog.text) == (name == "annex-b.mp4")


def test_one_pixel_has_no_heads(shared_data):
    (result,) = headcount.analyze(shared_data / "formats" / "white-1x1.jpg")
    assert result["heads"] == []


def test_sound_alone_is_named(shared_data):
    with pytest.raises(headcount.HeadcountError, match=r"mp3\.ts: no video track"):
        list(headcount.analyze(shared_data / "formats" / "mp3.ts"))


@pytest.mark.parametrize(
    ("name", "source_fps"),
    [("states-10-fps.264", None), ("states-10-fps.264", 30), ("states-no-rate.265", 10)],
)
def test_a_raw_stream_is_timed_by_its_own_rate_or_else_the_one_given(
    shared_data, caplog, name, source_fps
):
    path = shared_data / "formats" / name
    times_s = [each["pts"] for each in headcount.analyze(path, source_fps=source_fps, max_side=64)]
    assert (len(times_s), times_s[-1], caplog.messages) == (20, 3.8, [])


def test_the_rate_assumed_for_a_raw_stream_is_named(shared_data, caplog):
    path = shared_data / "formats" / "states-no-rate.265"
    assert len(list(headcount.analyze(path, max_side=64))) == pytest.approx(8, abs=1)
    (warning,) = caplog.messages
    assert "25 FPS is assumed" in warning
    assert "--source-fps" in warning
