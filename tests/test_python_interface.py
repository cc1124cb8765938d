"""`headcount.analyze` on what a program holds in memory."""

import re
from datetime import UTC, datetime

import numpy as np
import pytest

import headcount
from tests.rig import media

BLANK = np.zeros((48, 64, 3), np.uint8)
LEFT = {"id": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}


def test_arrays_and_a_dict_give_what_files_give(tmp_path):
    pictures = [each[100:340, 200:520] for each in media.sample_frames(6)]
    (folder := tmp_path / "frames").mkdir()
    for number, picture in enumerate(pictures):
        media.write_image(folder / f"{number}.png", picture)
    (config := tmp_path / "camera.yaml").write_text(f"zones: [{LEFT}]")

    def one_buffer_in_bgr():
        buffer = np.empty_like(pictures[0])
        for picture in pictures:
            buffer[:] = picture[..., ::-1]
            yield buffer[..., ::-1]

    wanted = list(headcount.analyze(folder, source_fps=10, config=config))
    assert [each["pts"] for each in wanted] == [0, 0.2, 0.4]
    assert all(each["heads"] for each in wanted)
    for source in (one_buffer_in_bgr(), np.stack(pictures)):
        found = headcount.analyze(source, source_fps=10, config={"id": "a", "zones": [LEFT]})
        assert list(found) == [each | {"camera": "arrays"} for each in wanted]


def test_start_gives_each_result_a_time():
    start = datetime(2026, 1, 5, 9, 59, 59, tzinfo=UTC)
    results = headcount.analyze([BLANK] * 2, source_fps=1, start=start)
    times = ["2026-01-05T09:59:59.000Z", "2026-01-05T10:00:00.000Z"]
    assert [each["time"] for each in results] == times


@pytest.mark.parametrize(
    ("source", "config", "cause"),
    [
        ([BLANK, BLANK[..., 0]], None, "picture 1 has the shape (48, 64)"),
        ([BLANK.transpose(2, 0, 1)], None, "picture 0 has the shape (3, 48, 64)"),
        ([BLANK[:0]], None, "picture 0 has the shape (0, 64, 3)"),
        ([BLANK / 255], None, "picture 0 has the dtype float64"),
        ([BLANK, None], None, "picture 1 is of the type NoneType"),
        (BLANK, None, "has (48, 64, 3); put a single picture in a list"),
        (["a.mp4", BLANK], None, "ndarray among its paths"),
        (0, None, "source: must be a path, a URL, paths or RGB arrays, and is int"),
        ([BLANK], [LEFT], "config: must be a path or a dict, and is list"),
        ([BLANK], {"zone": LEFT}, "zone: unknown setting"),
    ],
)
def test_a_wrong_shape_or_type_is_named(model, monkeypatch, source, config, cause):
    monkeypatch.setattr(headcount.offline, "load_model", lambda *_, **__: model)
    with pytest.raises(headcount.HeadcountError, match=re.escape(cause)):
        list(headcount.analyze(source, config=config))


def test_alerts_fire_and_clear_by_the_recordings_time(caplog):
    people = media.sample_frames(1)[0][100:340, 200:520]
    pictures = [people] * 4 + [np.zeros_like(people)] * 5
    config = {"alerts": [{"id": "anyone", "above": 0, "for_s": 2}]}
    results = headcount.analyze(pictures, source_fps=1, config=config, start="2026-01-05T10:00Z")
    events = [event for result in results for event in result["alerts"]]
    assert [(each["alert"], each["state"], each["pts"], each["time"]) for each in events] == [
        ("anyone", "firing", 2, "2026-01-05T10:00:02.000Z"),
        ("anyone", "resolved", 6, "2026-01-05T10:00:06.000Z"),
    ]
    assert caplog.messages == [f"at {each['time']}, {each['text']}" for each in events]
