"""Faults of the picture, and the healthy scenes that resemble them."""

import av
import cv2
import numpy as np
import pytest

from headcount import offline
from headcount.ingest.faults import Fault, PictureMonitor
from headcount.ingest.frames import Decoded, Display, Frame
from headcount.settings.camera import SourceSettings
from tests.rig import media, painted

RNG = np.random.default_rng(0)


def noisy(picture, spread=4):
    return (picture + RNG.normal(0, spread, np.shape(picture))).clip(0, 255).astype(np.uint8)


def captioned(picture, second=12):
    text = f"GATE 2026-01-05 09:30:{second % 60:02}"
    return cv2.putText(picture.copy(), text, (10, 40), 0, 1, (255, 255, 255), 2)


def judged(monitor, picture, pts_s, people=False):
    source = Decoded(av.VideoFrame(1, 1), Display(*picture.shape[1::-1]), pts_s)
    monitor.inspect(Frame(source, np.ascontiguousarray(picture), (0, 0), (1, 1)), people=people)
    return monitor.fault


def fault(*pictures):
    monitor = PictureMonitor(SourceSettings())
    return [judged(monitor, picture, n / 5) for n, picture in enumerate(pictures)][-1]


def test_black_and_covered_pictures_are_told_from_dim_and_soft_ones():
    (scene,) = media.sample_frames(1)
    blurred = cv2.GaussianBlur(scene[::4, ::4], (0, 0), 15).repeat(4, 0).repeat(4, 1)
    assert fault(captioned(noisy(np.full(scene.shape, 8)))) == Fault.BLACK
    assert fault(captioned(noisy(blurred))) == Fault.COVERED
    assert fault(np.full((1, 1, 3), 255, np.uint8)) == Fault.COVERED
    for usable in (scene, noisy(scene * 0.15), cv2.GaussianBlur(scene, (0, 0), 4), scene[::8, ::8]):
        assert fault(usable) is None


@pytest.mark.parametrize("grain_px", [1, 4])
def test_static_is_told_from_a_grainy_night_and_from_gravel(grain_px):
    def static():
        grains = RNG.integers(256, size=(288 // grain_px, 384 // grain_px, 1), dtype=np.uint8)
        return grains.repeat(grain_px, 0).repeat(grain_px, 1).repeat(3, 2)

    scene, gravel = media.sample_frames(1)[0][::2, ::2], static()
    assert fault(scene, static()) == fault(static(), static()) == Fault.NOISE
    assert fault(noisy(scene * 0.2, 20), noisy(scene * 0.2, 20)) is None
    assert fault(noisy(gravel), noisy(gravel)) is None


@pytest.mark.parametrize("row", [100, 300])
def test_a_smear_is_told_from_a_black_bar_and_from_curtains(row):
    (scene,) = media.sample_frames(1)
    smeared, barred = scene.copy(), scene.copy()
    smeared[row:], barred[row:] = scene[row], 0
    curtains = smeared * np.linspace(1, 0.85, len(scene))[:, None, None]
    assert fault(noisy(smeared, 1)) == Fault.SMEARED
    assert fault(barred) is fault(noisy(curtains)) is None


@pytest.mark.parametrize("name", ["car-detection", "one-by-one-person-detection"])
def test_bare_and_quiet_real_scenes_have_no_fault(shared_data, name):
    settings = SourceSettings(lines=[painted.DOOR])
    monitor, video = PictureMonitor(settings), str(shared_data / "rooms" / f"{name}.mp4")
    with offline.open_source(video, settings, None) as recording:
        frames = (each for each in recording.frames if each.source_frame % 10 == 0)
        assert {judged(monitor, f.render(), f.pts_s, people=True) for f in frames} == {None}


@pytest.mark.parametrize("clock", [False, True])
@pytest.mark.parametrize(
    ("spread", "people", "frozen_s", "first_s"),
    [
        (0.4, True, 20, 20),
        (1.5, True, 20, None),
        (0, False, 20, 60),
        (0.4, False, 20, None),
        (0, True, 0, None),
    ],
    ids=["frozen people", "still people", "the same pixels", "a quiet empty room", "switched off"],
)
def test_when_a_picture_counts_as_frozen(spread, people, frozen_s, first_s, clock):
    monitor = PictureMonitor(SourceSettings(frozen_after_s=frozen_s))
    scene, moved = (each[:400, 250:750] for each in media.sample_frames(2))
    faults = {
        s: judged(monitor, captioned(noisy(scene, spread), s * clock), s, people)
        for s in range(0, 90, 10)
    }
    assert next((s for s, each in faults.items() if each == Fault.FROZEN), None) == first_s
    assert judged(monitor, moved, 90, people) is None


def test_a_fault_is_reported_once_it_has_lasted_a_second():
    monitor, scene, reports = PictureMonitor(SourceSettings()), painted.scene(), []
    for n, picture in enumerate([scene, *[0 * scene] * 3, scene]):
        judged(monitor, picture, 100 + n / 2)
        reports.append(monitor.lasting_fault)
    assert reports == [None, None, Fault.BLACK, Fault.BLACK, None]
