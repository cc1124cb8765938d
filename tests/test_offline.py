"""A recording whose picture fails has a gap there, as a degraded camera has."""

import csv

import numpy as np
import pytest

from headcount import offline
from headcount.settings.camera import SourceSettings
from tests.rig import media, painted

ROOM = {"id": "room", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
SEEN = painted.scene((100, 100))


def analysed(model, path, pictures, **encoding):
    settings = SourceSettings(**painted.PLAIN, zones=[ROOM])
    with offline.open_source(
        media.write_video(path, pictures, fps=5, **encoding), settings
    ) as recording:
        return list(offline.run(recording, painted.square_finder(model), settings))


def test_a_covered_lens_gives_a_gap_and_not_0_people(model, tmp_path, caplog):
    run = analysed(model, tmp_path / "a.mp4", [*[SEEN] * 5, *[SEEN * 0 + 140] * 15, *[SEEN] * 5])
    assert [each.result["count"] for each in run] == [1] * 10
    assert [each.source.missing_s for each in run] == pytest.approx([0] * 5 + [3] * 5)
    (warning,) = caplog.messages
    assert warning.startswith("from 0:00:01, nothing is counted while it is covered")


def test_a_visit_outlasts_the_switch_to_night(model, tmp_path, caplog):
    run = analysed(
        model, tmp_path / "a.mp4", [*[SEEN] * 10, *[np.zeros_like(SEEN)] * 4, *[SEEN] * 7]
    )
    room = run[-1].result["zones"]["room"]
    assert (room["in"], room["out"], room["dwell_s"]) == (1, 0, 3.6)
    assert not caplog.messages


def test_the_summary_covers_neither_a_blind_start_nor_a_blind_end(command, tmp_path):
    black, summary = np.zeros_like(SEEN), tmp_path / "hours.csv"
    clip = media.write_video(tmp_path / "a.mp4", [*[black] * 5, *[SEEN] * 5, *[black] * 10], fps=5)
    assert not command("analyze", clip, "--summary", summary).failed
    (row,) = csv.DictReader(summary.read_text("utf-8-sig").splitlines())
    assert (row["observed_s"], row["coverage"]) == ("1.0", "0.25")

    refused = command("analyze", media.write_video(clip, [black] * 10, fps=5))
    assert refused.status == 1
    assert "of no use from start to end" in refused.stderr


def test_a_visit_outlasts_a_smart_codecs_few_frames(model, tmp_path):
    times_s = [0, 0.2, 0.4, 0.6, 4.6, 8.6, 12.6, 16.6, 16.8]
    room = analysed(model, tmp_path / "a.mp4", [SEEN] * 9, times_s=times_s)[-1].result["zones"][
        "room"
    ]
    assert (room["in"], room["out"], room["dwell_s"]) == (1, 0, 16.4)
