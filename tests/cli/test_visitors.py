"""`analyze` and `audit` with exported cameras, tracks, staff and U-turns."""

import csv
import itertools
import json
from dataclasses import replace
from importlib import import_module

import pytest

from headcount import offline
from headcount.settings.camera import CameraSettings
from headcount.transfer.files import write_cameras
from tests.rig import media
from tests.rig.painted import DOOR, PLAIN, scene, square_finder, walk

FLOOR = {"points": [[0, 0], [1, 0], [1, 1], [0, 1]], "distances_m": [32, 24, 32, 24]}
TILL = {"id": "till", "points": [[0, 0.7], [1, 0.7], [1, 1], [0, 1]]}
BENT = DOOR | {"points": [[0, 0.4], [0.25, 0.5], [1, 0.5]], "min_stay_s": 60}
SIDE = {"id": "side", "points": [[0, 0.3], [1, 0.3]]}


@pytest.fixture
def shop(tmp_path, monkeypatch, model):
    """In the video, one person walks down over both lines. Gives a way to export the cameras."""
    monkeypatch.chdir(tmp_path)
    for name in ("analyze", "audit"):
        monkeypatch.setattr(
            import_module(f"headcount.cli.{name}"),
            "load_model",
            lambda *_, **__: square_finder(model),
        )
    media.write_video(tmp_path / "v.mp4", [scene(each) for each in walk(80, 24, 216)], fps=5)
    front = {"zones": [TILL], "lines": [BENT | {"staff_zones": ["till"]}, SIDE], "floor": FLOOR}
    cameras = [
        CameraSettings(id=name, url="rtsp://camera.example/live", **PLAIN | own)
        for name, own in {"back": {}, "front": front}.items()
    ]
    return lambda name, count=2: write_cameras(
        tmp_path / name, cameras[-count:], with_secrets=False
    )


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    ("name", "count", "flags"), [("c.csv", 2, ["--camera", "front"]), ("c.yaml", 1, [])]
)
def test_an_exported_camera_gives_its_tracks_and_crossings(
    shop, command, tmp_path, name, count, flags
):
    shop(name, count)
    files = "--tracks", "t.csv", "--crossings", "x.csv"
    run = command("analyze", "v.mp4", "--config", name, *flags, *files)
    assert (run.status, run.stderr) == (0, "")
    # The crossing of `door` is still held when the video ends.
    crossings = [(r["line"], r["direction"], r["track"]) for r in rows_of(tmp_path / "x.csv")]
    assert crossings == [("side", "in", "1"), ("door", "in", "1")]
    rows = rows_of(tmp_path / "t.csv")
    assert [*rows[0]][:4] == ["id", "frame", "x", "y"]
    assert [int(row["frame"]) for row in rows] == list(range(int(rows[0]["frame"]), 17))
    assert (rows[0]["zone"], rows[-1]["zone"]) == ("", "till")
    for row in rows:
        metres = [float(row[name]) / 10 for name in ("x_px", "y_px")]
        assert [float(row["x"]), float(row["y"])] == pytest.approx(metres, abs=0.02)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--config", "c.csv"], "give --camera one of: back, front"),
        (["--config", "c.csv", "--camera", "side"], "has no camera side"),
        (["--camera", "front"], "names a camera of --config"),
        (["--config", "c.csv", "--camera", "front", "--tracks", "c.csv"], "c.csv"),
        (["--tracks", "t.txt"], "--tracks must end in .csv"),
    ],
)
def test_an_unclear_choice_is_refused_and_loses_nothing(shop, command, tmp_path, flags, cause):
    shop("c.csv")
    run = command("analyze", "v.mp4", *flags)
    assert run.failed
    assert cause in run.stderr
    assert len(rows_of(tmp_path / "c.csv")) == 2


def test_an_audit_scores_only_the_tallied_lines_and_holds_no_crossing(shop, command, tmp_path):
    shop("c.yaml")
    (tmp_path / "tally.csv").write_text("time,direction,line\n1.6,in,door\n")
    run = command(
        "audit", "v.mp4", "--config", "c.yaml", "--camera", "front", "--tally", "tally.csv"
    )
    figures = json.loads(run.stdout)
    assert (figures["f1"], [*figures["lines"]], figures["partial"]) == (1, ["door"], True)
    assert "the line side has no row" in run.stderr


@pytest.mark.slow
def test_a_real_visit_at_a_bend_as_a_u_turn_as_staff_and_the_wrong_way(shared_data, model):
    """A woman comes up to a table at 7 s, through the line's first bend. She leaves at 19 s."""
    around = {"points": [[0.75, 0], [0.75, 0.45], [0.49, 0.45], [0.4, 0]]}
    table = {"id": "table", "points": [[0.5, 0], [0.7, 0], [0.7, 0.3], [0.5, 0.3]]}
    lines = {
        "bent": {},
        "u-turn": {"min_stay_s": 20},
        "long enough": {"min_stay_s": 5},
        "staff": {"staff_zones": ["table"]},
    }
    rule = {"id": "wrong", "measure": "flow", "line": "u-turn", "direction": "out", "above": 0}
    drawn = [around | {"id": name.replace(" ", "-")} | own for name, own in lines.items()]
    settings = offline.read_settings({"zones": [table], "lines": drawn, "alerts": [rule]})
    video, fired_s = shared_data / "rooms" / "one-by-one-person-detection.mp4", []
    with offline.open_source(str(video), settings) as recording:
        frames = itertools.takewhile(lambda frame: frame.pts_s < 22, recording.frames)
        for analysed in offline.run(replace(recording, frames=frames), model, settings):
            fired_s += [event["pts"] for event in analysed.result["alerts"]]
    counts = [
        (each["in"], each["out"], each["staff"]) for each in analysed.result["lines"].values()
    ]
    assert counts == [(1, 1, 0), (0, 0, 0), (1, 1, 0), (1, 0, 1)]
    # She is at the table at 18 s, and beyond the line at 19 s.
    assert fired_s == [pytest.approx(18.6, abs=0.5)]
