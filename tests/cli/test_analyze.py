import csv
import json
import os
import pty
import shutil
import subprocess

import av
import numpy as np
import pytest

from headcount import analyze
from tests.rig import media
from tests.rig.service import COMMAND, headcount


@pytest.fixture(scope="module")
def results(sample_clip):
    return list(analyze(sample_clip))


def test_the_same_file_gives_the_same_heads_from_python_and_from_the_command(sample_clip, results):
    run = headcount("analyze", sample_clip)
    assert (run.returncode, run.stderr) == (0, "")
    assert [json.loads(line) for line in run.stdout.splitlines()] == results
    assert [(each["frame"], each["source_frame"], each["time"]) for each in results] == [
        (n, 5 * n, None) for n in range(15)
    ]
    assert min(each["count"] for each in results) >= 2


def test_csv_has_a_row_for_each_head_and_no_formula(tmp_path, sample_clip, results):
    source = shutil.copy(sample_clip, tmp_path / "=1+1.mp4")
    assert headcount("analyze", source, "--out", tmp_path / "heads.CSV").stdout == ""
    with (tmp_path / "heads.CSV").open() as file:
        rows = list(csv.DictReader(file))
    expected = [(each["frame"], head["x"]) for each in results for head in each["heads"]]
    assert [(int(row["frame"]), float(row["x"])) for row in rows] == expected
    assert (rows[0]["camera"], rows[0]["track"]) == ("'=1+1.mp4", "")


def test_csv_keeps_a_frame_without_heads(tmp_path):
    blank = media.write_image(tmp_path / "wall.png", np.full((64, 64, 3), 200, np.uint8))
    headcount("analyze", blank, "--out", tmp_path / "heads.csv")
    assert (tmp_path / "heads.csv").read_text().splitlines()[1:] == ["wall.png,0,0,0.0,,0,,,,,"]


def test_motchallenge_text_and_the_annotated_video(tmp_path, sample_clip, results):
    headcount("analyze", sample_clip, "--out", tmp_path / "t.txt", "--video", tmp_path / "v.mp4")
    rows = np.loadtxt(tmp_path / "t.txt", delimiter=",")
    tracked = [(each, head) for each in results for head in each["heads"] if head["track"]]
    expected = [
        (each["source_frame"] + 1, head["track"], head["x"], head["y"]) for each, head in tracked
    ]
    assert np.hstack([rows[:, :2], rows[:, 2:4] + rows[:, 4:6] / 2]) == pytest.approx(
        np.array(expected), abs=0.01
    )

    with av.open(tmp_path / "v.mp4") as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx([each["pts"] for each in results])
    change = abs(frames[0].to_ndarray(format="rgb24").astype(int) - media.sample_frames(1)[0]).mean(
        2
    )
    for head in results[0]["heads"]:
        x, y, reach = round(head["x"]), round(head["y"]), round(head["size"])
        assert change[
            max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach
        ].mean() > 3 * np.median(change)


def test_still_takes_each_image_alone(tmp_path):
    paths = [
        media.write_image(tmp_path / f"{n}.png", each)
        for n, each in enumerate(media.sample_frames(4))
    ]
    together = [
        json.loads(line) for line in headcount("analyze", tmp_path, "--still").stdout.splitlines()
    ]
    alone = [next(analyze(path)) for path in paths]
    assert [(each["camera"], each["heads"]) for each in together] == [
        (each["camera"], each["heads"]) for each in alone
    ]


def test_progress_shows_on_a_terminal_and_stays_out_of_the_results(small_clip):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "analyze", small_clip],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ) as run:
        os.close(terminal)
        shown = b""
        while b"100%" not in shown:
            shown += os.read(screen, 4096)
        assert len([json.loads(line) for line in run.stdout]) == 20
    os.close(screen)
    assert b"small.mp4" in shown


def test_a_recording_cut_short_gives_its_frames_and_one_warning(tmp_path, small_clip):
    content = small_clip.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(content[: len(content) // 2])
    run = headcount("analyze", tmp_path / "cut.mp4")
    assert run.returncode == 0
    assert 5 < len(run.stdout.splitlines()) < 15
    (warning,) = run.stderr.splitlines()
    assert warning.startswith("warning: ")
    assert "cut short" in warning


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4", "absent.mp4: No such file"),
        ("empty.mp4", "empty.mp4: the file is empty"),
        ("loop.mp4", "loop.mp4: Too many levels of symbolic links"),
        ("notes.txt", "notes.txt: not a video or image"),
        ("bare", "bare: the folder holds no images"),
        ("clip.mp4 --fps -1", "fps: Input should be greater"),
        ("clip.mp4 --source-fps 0", "source_fps: must be a number above 0"),
        ("clip.mp4 --model nope", "neither a model folder nor a bundled model"),
        ("clip.mp4 --backend tensorrt", "tensorrt on CUDA cannot run"),
        ("clip.mp4 --config absent.yaml", "absent.yaml: No such file"),
        ("clip.mp4 --video clip.mp4", "is the source"),
        ("clip.mp4 --video nowhere/v.mp4", "its folder does not exist"),
        ("clip.mp4 --out heads.xlsx", "must end in .jsonl, .csv, .txt"),
        ("clip.mp4 --summary a.csv --out a.csv", "a.csv: is given for two outputs"),
        ("clip.mp4 --crossings a.csv", "needs a --config with `lines`"),
        (". --video clip.mp4", "is the source"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(tmp_path, small_clip, arguments, cause):
    shutil.copy(small_clip, tmp_path / "clip.mp4")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 500)
    (tmp_path / "bare").mkdir()
    (tmp_path / "old.jsonl").write_text("earlier results")
    run = headcount("analyze", "--out", "old.jsonl", *arguments.split(), cwd=tmp_path)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 1
    assert cause in line
    assert (tmp_path / "old.jsonl").read_text() == "earlier results"
    assert (tmp_path / "clip.mp4").read_bytes() == small_clip.read_bytes()
