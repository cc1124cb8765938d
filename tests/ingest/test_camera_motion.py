"""A camera that shakes, turns or zooms counts no crossing for that, and is reported if it stays."""

import av
import cv2
import numpy as np
import pytest

from headcount import offline
from headcount.ingest.camera_motion import CameraMotion
from headcount.ingest.faults import Fault
from headcount.ingest.frames import UNMOVED, Decoded, Display
from headcount.ingest.recordings import Recording
from headcount.settings.camera import CameraSettings, SourceSettings
from tests.rig import media, painted
from tests.rig.waiting import eventually

WIDTH, HEIGHT = painted.SIZE
ACROSS = {"id": "door", "points": [[0.5, 0], [0.5, 1]]}


def view(left, top=150, *heads):
    """A part of the sample, too dark to hold a painted head. Heads are in the sample's pixels."""
    world = media.sample_frames(1)[0] // 2
    for x, y in heads:
        world[y - 8 : y + 8, x - 8 : x + 8] = 255
    return np.ascontiguousarray(world[top : top + HEIGHT, left : left + WIDTH])


def poses(pictures):
    motion = CameraMotion()
    return [motion.update(picture, n / 5) for n, picture in enumerate(pictures)]


def analysed(model, pictures, **settings):
    stored = (av.VideoFrame.from_ndarray(each, "rgb24") for each in pictures)
    frames = (Decoded(each, Display(WIDTH, HEIGHT), n / 5) for n, each in enumerate(stored))
    settings = SourceSettings(**painted.PLAIN | {"lines": [ACROSS]} | settings)
    recording = Recording("clip", None, frames, is_footage=True)
    return [each.result for each in offline.run(recording, painted.square_finder(model), settings)]


def totals(results):
    return results[-1]["lines"]["door"]["in"], results[-1]["lines"]["door"]["out"]


@pytest.mark.parametrize("seed", range(8))
def test_a_turn_is_measured_to_a_hundredth_of_the_picture(seed):
    x, y = np.random.default_rng(seed).integers((-70, -40), (70, 40))
    pose = poses([view(200), view(200 + x, 150 + y)])[-1]
    assert pose == pytest.approx((1, x / WIDTH, y / HEIGHT), abs=0.01)


def test_a_zoom_is_measured():
    pictures = [
        cv2.resize(view(200)[3 * n : HEIGHT - 3 * n, 4 * n : WIDTH - 4 * n], painted.SIZE)
        for n in range(7)
    ]
    assert poses(pictures)[-1] == pytest.approx((0.85, 0.075, 0.075), abs=0.01)


def test_a_bus_that_fills_the_view_and_the_night_are_no_turn():
    home, bus = view(200), view(0, 330)[::-1]
    passing = [np.hstack([bus[:, -n:], home[:, n:]]) for n in range(16, WIDTH + 1, 16)]
    night = cv2.cvtColor(cv2.cvtColor(home, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB) // 3
    unlit = cv2.cvtColor(bus[..., 0] // 3, cv2.COLOR_GRAY2RGB)
    assert set(poses([*[home] * 20, *passing, *[night] * 20, *[unlit] * 30])) == {UNMOVED}


def test_a_jump_to_another_view_is_noticed_and_so_is_the_way_back():
    found = poses([*[view(400, 20)] * 20, *[view(40, 300)] * 20, view(400, 20)])
    assert found[-2:] == [None, UNMOVED]


def test_sway_adds_up_to_nothing():
    rng, motion = np.random.default_rng(0), CameraMotion()
    for n in range(150):
        motion.update(view(200 + (n and rng.integers(-3, 4))), 21.0 * n)
    assert motion.update(view(200), 21.0 * 150) == pytest.approx((1, 0, 0), abs=0.015)


@pytest.mark.parametrize(
    "lefts",
    [np.interp(range(40), [5, 12, 20, 27], [200, 280, 280, 200]), [200, 225, 205, 228] * 10],
    ids=["there and back", "shaking"],
)
def test_the_line_stays_in_the_scene_while_the_camera_turns(model, caplog, lefts):
    standing = 372, 220
    pictures = [view(int(left), 150, standing, (420 - 3 * n, 320)) for n, left in enumerate(lefts)]
    results = analysed(model, pictures)
    assert sorted(totals(results)) == [0, 1]
    assert {head["track"] for head in results[-1]["heads"]} == {1, 2}
    assert not caplog.messages


def test_a_recording_has_a_gap_while_its_camera_stays_turned(model, caplog):
    lefts = [200] * 10 + [260] * 45 + [200] * 5
    results = analysed(model, [view(left, 150, (380, 220)) for left in lefts])
    assert totals(results) == (0, 0)
    assert not [each for each in results if 8 < each["pts"] < 11]
    assert results[-1]["pts"] == 11.8
    (warning,) = caplog.messages
    assert warning.endswith(Fault.MOVED)
    assert len(analysed(model, [view(left) for left in lefts], moved_after_s=0)) == len(lefts)


@pytest.mark.usefixtures("no_readers")
def test_a_camera_that_stays_turned_is_degraded_until_its_shapes_are_redrawn(site, model):
    gate = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/", lines=[ACROSS])
    with site.running(painted.square_finder(model)) as service:
        service.add("gate", gate.url, lines=[ACROSS])
        service.show("gate", view(200), 0, 0.2)
        service.show("gate", view(260), *range(1, 10))
        assert service.wait_for("gate", "degraded")["error"] == Fault.MOVED
        assert service.http.get("/v1/cameras/gate/heads").status_code == 503
        assert service.worker.http.get("/v1/cameras/gate/snapshot.jpg").status_code == 200
        redrawn = [ACROSS | {"points": [[0.3, 0], [0.3, 1]]}]
        service.http.patch("/v1/cameras/gate", json={"lines": redrawn})
        eventually(lambda: service.running("gate").settings.lines != gate.lines)
        service.show("gate", view(260), 10, 10.2)
        service.wait_for("gate", "online")
