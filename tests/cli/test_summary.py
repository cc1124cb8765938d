"""`analyze` sums a recording by period, and lists its crossings."""

import csv
import json
from collections import Counter

import pytest

from headcount import analyze
from headcount.outputs.history_table import Period
from tests.rig import media
from tests.rig.service import headcount

pytestmark = pytest.mark.slow

FPS = 5
CONFIG = {
    "lines": [{"id": "door", "points": [[0.5, 0], [0.5, 1]]}],
    "zones": [{"id": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}],
}


@pytest.fixture(scope="module")
def pictures():
    """The 20 s of the sample at 5 FPS, where most people walk."""
    return [each[120:376, 280:600].copy() for each in media.sample_frames(200)[::2]]


def write(path, pictures):
    path.parent.mkdir(exist_ok=True)
    return media.write_video(path, pictures, fps=FPS)


def tables(folder, *arguments):
    """Give the results, and the rows of the summary and of the crossings."""
    (folder / "camera.yaml").write_text(json.dumps(CONFIG))
    flags = "--config", "camera.yaml", "--summary", "s.csv", "--crossings", "c.csv"
    run = headcount("analyze", *arguments, *flags, cwd=folder)
    assert (run.returncode, run.stderr) == (0, "")
    rows = (csv.DictReader((folder / name).read_text().splitlines()) for name in ("s.csv", "c.csv"))
    return [json.loads(line) for line in run.stdout.splitlines()], *map(list, rows)


def test_pieces_give_the_whole_clips_crossings_and_the_hours_sum_to_them(tmp_path, pictures):
    *_, whole = analyze(write(tmp_path / "whole.mp4", pictures), config=CONFIG)
    for number in range(2):
        write(tmp_path / "=1+1" / f"={number}.mp4", pictures[50 * number :][:50])
    results, summary, crossings = tables(tmp_path, "=1+1", "--start", "2026-01-05T09:59:45Z")

    door = whole["lines"]["door"]
    ways = Counter(row["direction"] for row in crossings)
    assert door["in"] + door["out"] >= 4
    assert abs(ways["in"] - door["in"]) + abs(ways["out"] - door["out"]) <= 1
    before, after = ({head["track"] for head in each["heads"]} for each in results[49:51])
    assert before & after - {None}

    assert list(summary[0]) == ["camera", "zone", "line", *Period.__annotations__]
    assert [(row["start"], row["zone"], row["line"], row["observed_s"]) for row in summary] == [
        (f"2026-01-05T{hour}:00:00+00:00", *shape, observed_s)
        for hour, observed_s in (("09", "15.0"), ("10", "5.0"))
        for shape in (("", ""), ("", "door"), ("left", ""))
    ]
    by_hour = Counter((row["time"][:13], row["direction"]) for row in crossings)
    for row in summary:
        if not row["zone"]:
            assert all(int(row[way]) == by_hour[row["start"][:13], way] for way in ("in", "out"))
    assert int(summary[0]["peak"]) == max(each["count"] for each in results[:75])
    assert (summary[0]["camera"], crossings[0]["camera"]) == ("'=1+1", "'=0.mp4")


def test_a_gap_has_no_figures_and_no_track_crosses_it(tmp_path, pictures):
    names = [f"20260105_{time}.mp4" for time in ("095958", "100130")]
    for name in names:
        write(tmp_path / name, [pictures[0]] * 2 * FPS)
    flags = "--step", "minute", "--timezone", "Europe/Berlin"
    results, summary, _ = tables(tmp_path, *names, *flags)
    rows = [row for row in summary if row["line"]]
    assert [(row["start"][11:], row["observed_s"], row["in"], row["coverage"]) for row in rows] == [
        ("09:59:00+01:00", "2.0", "0", "1.0"),
        ("10:00:00+01:00", "0.0", "", "0.0"),
        ("10:01:00+01:00", "2.0", "0", "0.062"),
    ]
    before, after = ({head["track"] for head in results[n]["heads"]} - {None} for n in (9, 19))
    assert before
    assert after
    assert not before & after


def test_without_a_clock_periods_count_from_the_start_and_a_pause_is_a_gap(tmp_path, pictures):
    media.write_video(tmp_path / "a.mkv", pictures[:4], times_s=[0, 0.2, 3700, 3700.2])
    results, summary, _ = tables(tmp_path, "a.mkv")
    rows = [(row["start"], row["observed_s"]) for row in summary if row["line"]]
    assert rows == [("0:00:00", "0.4"), ("1:00:00", "0.4")]
    assert results[0]["time"] is None
