import cv2
import numpy as np
import pytest

from headcount import offline
from headcount.ingest.condition import BLACK, COVERED, FROZEN, Condition
from headcount.settings.camera import SourceSettings
from tests.rig import media

RNG = np.random.default_rng(0)


def noisy(picture, spread=4):
    return (picture + RNG.normal(0, spread, np.shape(picture))).clip(0, 255).astype(np.uint8)


def captioned(picture):
    return cv2.putText(picture, "GATE 2026-01-05 09:30:12", (10, 40), 0, 1, (255, 255, 255), 2)


def fault(picture):
    return Condition().fault(picture, 0, 20, people=False)


def test_black_and_covered_pictures_are_told_from_dim_and_soft_ones():
    (scene,) = media.sample_frames(1)
    assert fault(captioned(noisy(np.full(scene.shape, 8)))) == BLACK
    assert (
        fault(
            captioned(
                noisy(cv2.GaussianBlur(scene[::4, ::4], (0, 0), 15).repeat(4, 0).repeat(4, 1))
            )
        )
        == COVERED
    )
    assert fault(np.full((1, 1, 3), 255, np.uint8)) == COVERED
    for usable in (scene, noisy(scene * 0.15), cv2.GaussianBlur(scene, (0, 0), 4), scene[::8, ::8]):
        assert fault(np.ascontiguousarray(usable)) is None


@pytest.mark.parametrize("name", ["car-detection", "one-by-one-person-detection"])
def test_bare_and_quiet_real_scenes_have_no_fault(shared_data, name):
    condition, video = Condition(), str(shared_data / "rooms" / f"{name}.mp4")
    with offline.open_source(video, SourceSettings(), None) as recording:
        frames = (each for each in recording.frames if each.source_frame % 10 == 0)
        assert {condition.fault(f.render(), f.pts_s, 20, people=True) for f in frames} == {None}


@pytest.mark.parametrize(
    ("spread", "people", "frozen_s", "first_s"),
    [(2, True, 20, 20), (0, False, 20, 60), (2, False, 20, None), (0, True, 0, None)],
    ids=["people who never move", "the same pixels", "a quiet empty room", "switched off"],
)
def test_when_a_picture_counts_as_frozen(spread, people, frozen_s, first_s):
    condition, (scene, moved) = Condition(), media.sample_frames(2)
    faults = {
        s: condition.fault(noisy(scene, spread), s, frozen_s, people=people)
        for s in range(0, 90, 10)
    }
    assert next((s for s, each in faults.items() if each == FROZEN), None) == first_s
    assert condition.fault(moved, 90, frozen_s, people=people) is None
