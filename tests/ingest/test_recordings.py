import shutil

import numpy as np
import pytest

import headcount
from tests.rig import media
from tests.rig.faulty import web_folder

CONTAINERS = [
    ("mp4", "libx264"),
    ("mkv", "libx264"),
    ("ts", "libx264"),
    ("flv", "libx264"),
    ("avi", "mpeg4"),
    ("avi", "libx264"),
]


@pytest.fixture(scope="module")
def pictures():
    return media.sample_at_25_fps(4, (128, 96))


def column(results, key):
    return [result[key] for result in results]


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_a_whole_recording_gives_even_frames_and_a_cut_one_a_warning(
    tmp_path, caplog, pictures, suffix, codec
):
    path = media.write_video(
        tmp_path / f"clip.{suffix}", pictures, codec=codec, options={"bf": "3"}
    )
    whole = list(headcount.analyze(path))
    assert column(whole, "source_frame") == list(range(0, 100, 5))
    assert column(whole, "pts") == pytest.approx(np.arange(20) / 5)
    assert not caplog.text

    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10 | 1])
    assert 5 <= len(list(headcount.analyze(path))) < 16
    assert caplog.text.count("cut short") == 1


@pytest.mark.parametrize(
    ("name", "codec", "options", "states_its_rate"),
    [
        ("a.264", "libx264", {}, True),
        ("a.265", "libx265", {"x265-params": "log-level=none"}, True),
        ("a.265", "libx265", {"x265-params": "log-level=none:vui-timing-info=0"}, False),
        ("a.mjpeg", "mjpeg", {"strict": "-1"}, False),
    ],
)
def test_a_raw_stream_needs_source_fps_only_if_it_states_no_rate(
    tmp_path, caplog, pictures, name, codec, options, states_its_rate
):
    path = media.write_video(tmp_path / name, pictures[:10], fps=10, codec=codec, options=options)
    given = column(headcount.analyze(path, source_fps=30 if states_its_rate else 10), "pts")
    assert (given, caplog.messages) == ([0, 0.2, 0.4, 0.6, 0.8], [])
    assert (column(headcount.analyze(path), "pts") == given) == states_its_rate
    assert ("25 FPS is assumed" in caplog.text) != states_its_rate


def test_a_varying_rate_is_sampled_by_time(tmp_path, pictures):
    times_s = (
        [n / 50 for n in range(50)]
        + [1 + n / 2 for n in range(4)]
        + [3 + n / 10 for n in range(10)]
    )
    path = media.write_video(
        tmp_path / "clip.mkv", pictures[: len(times_s)], times_s=times_s, fps=1000
    )
    expected = [0, 0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 2.5, 3, 3.2, 3.4, 3.6, 3.8]
    assert column(headcount.analyze(path), "pts") == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_random_damage_gives_frames_or_a_clear_error(tmp_path, pictures, seed):
    suffix, codec = CONTAINERS[seed % len(CONTAINERS)]
    path = media.write_video(tmp_path / f"clip.{suffix}", pictures[:30], codec=codec)
    content, rng = np.fromfile(path, np.uint8), np.random.default_rng(seed)
    content[rng.integers(len(content), size=60)] = rng.integers(256, size=60)
    content.tofile(path)
    try:
        outcome = len(list(headcount.analyze(path, max_side=64)))
    except headcount.HeadcountError as error:
        outcome = str(error).startswith(f"{path}: ")
    assert outcome


@pytest.mark.parametrize(
    "name", ["CLIP.MP4", "12:30 é 100%d.mp4", "a=b@c?.mp4", "clip.jpg", "clip"]
)
def test_a_file_is_read_by_its_content_whatever_its_name(tmp_path, small_clip, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(small_clip, name)
    assert column(headcount.analyze(name, max_side=64), "camera") == [name] * 20


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path, caplog, pictures):
    names = ["f1.jpg", "F2.JPG", "f3.png", "f10.bmp", "f11.webp", "f12.tif"]
    for name in names:
        media.write_image(tmp_path / name, pictures[0])
    for litter in ("Thumbs.db", "._f1.jpg", "labels.csv", "f4.jpg"):
        (tmp_path / litter).write_text("not a picture")

    results = list(headcount.analyze(tmp_path))
    assert column(results, "camera") == names
    assert column(results, "source_frame") == [0, 1, 2, 4, 5, 6]
    (warning,) = caplog.messages
    assert "f4.jpg" in warning
    assert column(headcount.analyze(tmp_path, source_fps=10), "pts") == [0, 0.2, 0.4, 0.6]


def test_a_file_over_http_is_a_file_and_a_camera_is_a_stream(small_clip, mediamtx):
    with web_folder(small_clip.parent) as port:
        fetched = list(headcount.analyze(f"http://127.0.0.1:{port}/{small_clip.name}"))
    for key in ("source_frame", "time", "heads"):
        assert column(fetched, key) == column(headcount.analyze(small_clip), key)
    live = next(headcount.analyze(mediamtx.url("small")))
    assert live["source_frame"] is None
    assert live["time"].endswith("Z")
