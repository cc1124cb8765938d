import cv2
import numpy as np

from headcount.analytics.cover import Cover
from headcount_models.gnanet.peaks import Heads

NOBODY = Heads(np.empty((0, 2)), np.empty(0), np.empty(0))
WALL = np.random.default_rng(0).integers(90, 130, (120, 160, 3), dtype=np.uint8)


def hat(x):
    return cv2.circle(WALL.copy(), (x, 60), 12, (255, 255, 255), -1)


def covers(cells, x):
    return cells[12:18, (x - 12) // 4 : (x + 12) // 4].all()


def test_a_white_hat_is_covered_as_it_moves_and_for_a_minute_after_it_stops():
    cover = Cover()
    assert covers(cover.update(hat(20), hat(30), NOBODY, 0), 20)
    for second, x in enumerate(range(30, 130, 10), 1):
        cells = cover.update(hat(x), hat(min(x + 10, 120)), NOBODY, second)
        assert covers(cells, x)
    assert cells.mean() < 0.3
    assert covers(cover.update(hat(120), hat(120), NOBODY, 65), 120)
    assert not cover.update(hat(120), hat(120), NOBODY, 75).any()


def test_a_head_that_keeps_still_stays_covered_for_five_seconds_after_it_was_last_found():
    cover, found = Cover(), Heads(np.array([[80.0, 60.0]]), np.ones(1), np.array([20.0]))
    cover.update(hat(80), hat(80), found, 0)
    assert covers(cover.update(hat(80), hat(80), NOBODY, 4.8), 80)
    assert not cover.update(hat(80), hat(80), NOBODY, 5.2).any()


def test_noise_and_slowly_rising_light_cover_nothing():
    cover, rng = Cover(), np.random.default_rng(1)
    for second in range(100):
        noisy = (WALL + second / 2 + rng.normal(0, 4, WALL.shape)).astype(np.uint8)
        assert not cover.update(noisy, noisy, NOBODY, second).any()
