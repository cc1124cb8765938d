"""Several videos as one recording."""

import os
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headcount import HeadcountError, offline
from headcount.results import timestamp
from headcount.settings.camera import SourceSettings
from tests.rig import media

FPS = 5


def piece(path, level=100, seconds=2, made=None, **encoding):
    def tag(stream):
        if made:
            stream.container.metadata["creation_time"] = f"2026-01-05T{made}Z"

    path.parent.mkdir(exist_ok=True)
    pictures = np.full((FPS * seconds, 32, 32, 3), level, np.uint8)
    return media.write_video(path, pictures, fps=FPS, prepare=tag, **encoding)


def frames_of(source, **timing):
    with offline.open_source(source, SourceSettings(), offline.read_timing(**timing)) as recording:
        return list(recording.frames)


def starts(source, **timing):
    """Give each file's first frame as (name, pts, time of day in UTC)."""
    first = {each.name: each for each in reversed(frames_of(source, **timing))}
    return [
        (name, round(each.pts_s, 2), each.arrival_s and timestamp(each.arrival_s)[11:19])
        for name, each in reversed(first.items())
    ]


def test_pieces_follow_each_other_in_natural_order(tmp_path, caplog):
    paths = [piece(tmp_path / name) for name in ("Part10.ts", "part2.MKV", "part1.mp4")]
    (tmp_path / "notes.txt").write_text("Monday")
    (tmp_path / "._part1.mp4").write_text("As macOS leaves it")
    for source in (tmp_path, paths, [*map(str, paths), tmp_path]):
        frames = frames_of(source)
        assert [each.name for each in frames[::10]] == ["part1.mp4", "part2.MKV", "Part10.ts"]
        assert [each.pts_s for each in frames] == pytest.approx(np.arange(30) / FPS)
        assert [each.source_frame for each in frames] == list(range(30))
        assert {(each.missing_s, each.arrival_s) for each in frames} == {(0, None)}
    assert not caplog.messages


def test_folders_go_before_names(tmp_path):
    paths = [piece(tmp_path / "10" / "a.mp4"), piece(tmp_path / "9" / "b.mp4")]
    for source in (paths, [path.parent for path in paths]):
        assert starts(source) == [("b.mp4", 0, None), ("a.mp4", 2, None)]


def test_tagged_starts_make_gaps_and_start_moves_them_all(tmp_path):
    for name, made in (("a", "09:00:00"), ("b", "09:00:03"), ("c", "11:00:00")):
        piece(tmp_path / f"{name}.mp4", made=made)
    assert starts(tmp_path) == [
        ("a.mp4", 0, "09:00:00"),
        ("b.mp4", 2, "09:00:02"),
        ("c.mp4", 7200, "11:00:00"),
    ]
    assert frames_of(tmp_path)[-1].missing_s == pytest.approx(7196)
    assert starts(tmp_path, start="2026-02-01 15:00+01:00")[2] == ("c.mp4", 7200, "16:00:00")


@pytest.mark.parametrize("name", ["ch1_20260105{}0000.ts", "2026-01-05T{}-00-00.mp4"])
def test_a_time_in_the_names_wins_and_is_in_the_time_zone(tmp_path, name):
    for hour in ("09", "10"):
        piece(tmp_path / name.format(hour), made=f"23:00:{hour}")
    found = starts(tmp_path, timezone="Europe/Berlin")
    assert [each[1:] for each in found] == [(0, "08:00:00"), (3600, "09:00:00")]


@pytest.mark.parametrize(("made", "warnings"), [("09:00:00", 0), ("09:00:01", 1)])
def test_pieces_whose_starts_overlap_lose_no_frame(tmp_path, caplog, made, warnings):
    piece(tmp_path / "a.mp4", seconds=4, made="09:00:00")
    piece(tmp_path / "b.mp4", made=made)
    assert starts(tmp_path) == [("a.mp4", 0, "09:00:00"), ("b.mp4", 4, "09:00:04")]
    assert caplog.text.count("before the end of the video before it") == warnings


def test_damaged_pieces_leave_the_others_in_their_places(tmp_path, caplog):
    noise = np.random.default_rng(0).integers(256, size=(2 * FPS, 32, 32, 3), dtype=np.uint8)
    cut = media.write_video(tmp_path / "2.mp4", noise, fps=FPS)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    (tmp_path / "4.mp4").write_bytes(bytes(5000))
    for number in (1, 3, 5):
        piece(tmp_path / f"{number}.mp4")
    assert [each[:2] for each in starts(tmp_path)] == [
        (f"{number}.mp4", 2 * number - 2) for number in (1, 2, 3, 5)
    ]
    short, lost = caplog.messages
    assert "2.mp4: the recording is" in short
    assert "4.mp4: not a video" in lost
    assert lost.endswith("skipped, and taken to last 2.0 s")


def test_thumbnails_do_not_hide_the_videos_nor_a_video_the_frames(tmp_path, caplog):
    for number in (1, 2):
        media.write_image(tmp_path / f"{number}.jpg", np.zeros((8, 8, 3), np.uint8))
    piece(tmp_path / "1.mp4")
    assert [each[0] for each in starts(tmp_path)] == ["1.jpg", "2.jpg"]
    piece(tmp_path / "2.mp4")
    for source in (tmp_path, tmp_path.iterdir()):
        assert [each[0] for each in starts(source)] == ["1.mp4", "2.mp4"]
    assert len(caplog.messages) == 3
    assert [each[0] for each in starts(tmp_path.glob("*.jpg"))] == ["1.jpg", "2.jpg"]


@pytest.mark.parametrize(
    ("names", "timing", "cause"),
    [
        ("a.mp4 absent.mp4", {}, "absent.mp4: No such file"),
        ("a.mp4 rtsp://me:hunter2@localhost/a", {}, "each must be a file or folder"),
        ("a.mp4 b.mp4", {}, "none of the videos can be read"),
        ("", {}, "the source is empty"),
        ("a.mp4", {"start": "05/01/2026 09:00"}, "start: must be a date and time such as"),
        ("a.mp4", {"start": "1926-01-05"}, "start: must lie from 2000"),
        ("a.mp4", {"timezone": "Berlin"}, "timezone: must be the name of a time zone"),
    ],
)
def test_what_cannot_be_used_is_named(tmp_path, monkeypatch, names, timing, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).touch()
    with pytest.raises(HeadcountError, match=cause) as raised:
        frames_of(names.split(), **timing)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("evidence", ["tags", "file dates", "lengths", "serial numbers"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London"])
def test_pieces_of_the_hour_that_the_clocks_repeat_get_their_true_times(
    tmp_path, caplog, zone, evidence
):
    first, apart = datetime(2026, 10, 24, 23, 45, tzinfo=UTC), timedelta(minutes=25)
    truth = [first + n * apart for n in range(7)]
    times_s = range(0, 1500, 50) if evidence == "lengths" else range(2)
    for n, start in enumerate(truth):
        local = start.astimezone(ZoneInfo(zone))
        serial = f"{n}_" * (evidence == "serial numbers")
        # Some recorders tag local time as if it were UTC.
        made = start if evidence == "tags" else local.replace(tzinfo=UTC)
        path = media.write_video(
            tmp_path / f"{serial}{local:%Y%m%d_%H%M%S}.mkv",
            np.zeros((len(times_s), 16, 16, 3), np.uint8),
            times_s=times_s,
            prepare=lambda s, made=made: s.container.metadata.update(
                creation_time=made.isoformat()
            ),
        )
        if evidence == "file dates":
            os.utime(path, (0, start.timestamp() + 3))
    found = [each[2] for each in starts(tmp_path, timezone=zone)]
    assert found == [f"{each:%H:%M:%S}" for each in truth]
    assert ("the clocks went back" in caplog.text) == (evidence in ("lengths", "serial numbers"))
