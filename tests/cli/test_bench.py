import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.capacity import Trial, search
from tests.rig.service import headcount

STAGES = [
    "decode",
    "resize",
    "encoder",
    "attention",
    "peaks",
    "verifier",
    "density",
    "tracking",
    "analytics",
    "publish",
]


@given(st.integers(0, 120), st.booleans())
def test_the_search_ends_on_the_most_that_hold(capacity, drops):
    def run(cameras):
        share = min(capacity / cameras, 1) ** 20
        fps, dropped = (5, 1 - share) if drops or not capacity else (5 * share, 0)
        return Trial(cameras, fps, dropped, {}, 1, None, {})

    trials = list(search(run, 100))
    assert max((trial.cameras for trial, held in trials if held), default=0) == min(capacity, 100)
    assert len(trials) <= 14


@pytest.mark.parametrize("live", [False, True])
def test_a_file_or_a_stream_gives_every_figure(tmp_path, small_clip, mediamtx, live):
    source, out = mediamtx.url("small") if live else small_clip, tmp_path / "figures.json"
    run = headcount("bench", source, "--cameras", 2, "--seconds", 2, "--out", out)
    assert run.returncode == 0, run.stderr
    alone, both = json.loads(out.read_text())["trials"]
    assert (alone["cameras"], both["cameras"]) == (1, 2)
    assert list(both["stages_ms"]) == STAGES
    assert [stage for stage, ms in both["stages_ms"].items() if not ms > 0] == ["density"]
    assert both["memory_mb"] > 50
    # A result must wait for the frame after its own.
    assert both["latency_ms"]["p99"] >= both["latency_ms"]["p50"] > 100
    assert all(stage in run.stdout for stage in STAGES)


def test_a_source_that_fails_is_named_without_its_password(mediamtx):
    url = mediamtx.url("absent").replace("//", "//viewer:hunter2@")
    run = headcount("bench", url)
    assert run.returncode == 1
    assert run.stderr.startswith("error: the source: ")
    assert "hunter2" not in run.stdout + run.stderr
