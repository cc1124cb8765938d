import numpy as np
import pytest

import headcount
from headcount.inference.night import brightened
from headcount.ingest.frames import Frame
from tests.rig import media


def seen(picture):
    return brightened(Frame(None, picture, (0, 0), (1, 1))).picture


@pytest.fixture(scope="module")
def street():
    return media.sample_frames(61)[60][128:320, 336:688]


def at_night(picture, noise):
    levels = 0.25 * picture + np.random.default_rng(0).normal(0, noise, (*picture.shape[:2], 1))
    return levels.round().clip(0, 255).astype(np.uint8)


def test_daylight_is_left_alone(street):
    assert seen(street) is street


def test_a_clean_dark_picture_gets_brighter_and_stays_sharp(street):
    dark = at_night(street, 0)
    dark[:4, :4] = 200
    lifted = seen(dark)
    assert 80 < lifted.mean() < 130
    assert lifted[3, 3, 0] < 255
    assert len(np.unique(lifted[dark == 30])) == 1


def test_noise_is_calmed():
    assert seen(at_night(np.full((64, 64, 3), 140), 5)).std() < 7


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (40, 2)])
def test_a_black_sliver_stays_black(shape):
    assert not seen(np.zeros((*shape, 3), np.uint8))[::-1].any()


def test_most_people_are_found_at_night(street):
    day, night = headcount.analyze([street, at_night(street, 4)], source_fps=5, still=True)
    assert day["count"] + 1 >= night["count"] >= 0.6 * day["count"] > 0
