import time
from itertools import pairwise

import numpy as np
import pytest

from tests.rig import media, stream_faults
from tests.rig.faulty import web_folder
from tests.rig.scripted import FPS, ScriptedCamera
from tests.rig.waiting import eventually


def test_a_bad_clock_changes_neither_the_rate_nor_dwell_times(service):
    started_s, dwell_s = time.monotonic(), []
    for name, played in stream_faults.bad_clocks(service, seconds=5).items():
        # With no timestamps, frames that a busy machine reads in one go are of one moment.
        fewest, longest_s = (12, time.monotonic() - started_s) if name == "absent" else (21, 7)
        times = [result["pts"] for result in played.results]
        assert fewest <= played.kept <= 28, name
        assert times == sorted(set(times)), name
        assert 2.2 < times[-1] < longest_s, name
        dwell_s += [result["zones"]["all"]["dwell_s"] for result in played.results]
        assert max(dwell_s) < time.monotonic() - started_s, name
    assert any(dwell_s)


def test_a_clock_that_jumps_between_segments_is_not_believed(service, tmp_path):
    playlist = ["#EXTM3U", "#EXT-X-TARGETDURATION:1"]
    for number, start_s in enumerate([100, 161, 102]):
        times_s = (start_s + np.arange(FPS) / FPS).tolist()
        pictures = media.sample_at_25_fps(1, (256, 192))
        media.write_video(tmp_path / f"{number}.ts", pictures, times_s=times_s)
        playlist += ["#EXT-X-DISCONTINUITY", "#EXTINF:1,", f"{number}.ts"]
    (tmp_path / "live.m3u8").write_text("\n".join([*playlist, "#EXT-X-ENDLIST", ""]))
    with web_folder(tmp_path) as port:
        service.add("segments", f"http://127.0.0.1:{port}/live.m3u8")
        service.wait_for("segments", "offline")
        results = service.http.get("/v1/cameras/segments/frames").json()["items"]
    times = [result["pts"] for result in results]
    assert times[-1] > 1
    assert all(0 < later - earlier < 30 for earlier, later in pairwise([-1, *times]))


def test_a_camera_joined_midway_waits_for_its_key_frame(service):
    # The wait is longer than every time-out for silence.
    for name, joined in stream_faults.join_midway(service, key_every_s=15, wait_s=14).items():
        assert joined.waited_s > 14, name
        assert joined.statuses == ["connecting", "online"], name
        assert (joined.connections, joined.corrupt) == (1, 0), name


@pytest.mark.parametrize(
    ("transport", "kinds"),
    [
        ("tcp", [("hevc", "unsent"), ("hevc", "holed"), ("hevc", "garbled"), ("h264", "garbled")]),
        ("udp", [("hevc", "lost"), ("hevc", "holed"), ("h264", "lost"), ("h264", "holed")]),
    ],
)
def test_pictures_are_skipped_and_counted_until_the_next_key_frame(service, transport, kinds):
    for name, played in stream_faults.damaged_key_frames(service, kinds, transport).items():
        # One second of the four is damaged.
        assert played.kept <= 16, name
        assert played.results[-1]["pts"] > 1.9, name
        # The H.264 decoder itself swallows some of the pictures after a lost one.
        assert FPS // 2 <= played.corrupt <= FPS + 1, name
        assert all(result["count"] for result in played.results), name


def test_adding_and_removing_cameras_leaves_nothing_behind(service):
    with ScriptedCamera(stream_faults.walkers("h264")) as camera:
        stream_faults.cycle(service, camera, range(4))
        before = stream_faults.held(service, camera)
        stream_faults.cycle(service, camera, range(4, 20))

        def is_flat():
            now = stream_faults.held(service, camera)
            # The pools for HTTP and Redis may grow a little. A leak would add 8 or more.
            return now.threads <= before.threads + 3 and now.descriptors <= before.descriptors + 3

        eventually(is_flat)
        after = stream_faults.held(service, camera)
    assert (camera.connections, after.sessions) == (20, 0)
    assert after.memory_mb < before.memory_mb + 25
    eventually(lambda: "cycle-" not in service.http.get("/metrics").text)
