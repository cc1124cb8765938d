import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.tracking.tracker import Tracker
from tests.rig.people import heads_at

BLANK = np.broadcast_to(np.uint8(0), (3000, 3000, 3))


def follow(frames, fps=5, size=20.0):
    tracker = Tracker(itertools.count(1))
    return [tracker.update(heads_at(xy, size), BLANK, n / fps).ids for n, xy in enumerate(frames)]


def test_a_walker_is_confirmed_at_the_third_sighting():
    assert follow([[(25 * n, 0)] for n in range(5)]) == [[None], [None], [1], [1], [1]]


def test_a_flicker_is_never_confirmed():
    assert follow([[(0, 0)], []] * 5) == [[None], []] * 5


@pytest.mark.parametrize("scale", [0.25, 1, 8])
def test_two_people_who_pass_each_other_keep_their_ids_at_any_size(scale):
    frames = [np.array([(22 * n, 0), (240 - 22 * n, 4)]) * scale for n in range(12)]
    assert follow(frames, size=20 * scale)[2:] == [[1, 2]] * 10


@pytest.mark.parametrize("fps", [2, 5, 25])
@pytest.mark.parametrize(("hidden_s", "expected"), [(0.5, 1), (5, 2)])
def test_a_lifetime_is_in_seconds(fps, hidden_s, expected):
    frames = [[] if 2 <= n / fps < 2 + hidden_s else [(60 * n / fps, 0)] for n in range(9 * fps)]
    assert follow(frames, fps)[-1] == [expected]


def test_pairing_is_best_overall_and_not_nearest_first():
    frames = [[(0, 0), (20, 0)]] * 3 + [[(12, 0), (32, 0)]]
    assert follow(frames)[-1] == [1, 2]


def test_someone_far_off_does_not_take_over_a_track():
    assert follow([[(0, 0)]] * 5 + [[(400, 0)]] * 3)[-3:] == [[None], [None], [2]]


def test_a_crowd_of_a_thousand_keeps_its_ids():
    rng = np.random.default_rng(0)
    start = np.stack(np.divmod(np.arange(1000), 40), 1) * 45.0
    ids = follow([start + 8 * n + rng.normal(0, 1.5, start.shape) for n in range(8)])
    assert ids[-1] == ids[2] == list(range(1, 1001))


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=6), max_size=15)
)
def test_every_head_gets_an_answer_and_no_id_is_shared(frames):
    for heads, ids in zip(frames, follow(frames), strict=True):
        confirmed = [each for each in ids if each is not None]
        assert len(ids) == len(heads)
        assert len(set(confirmed)) == len(confirmed)


@pytest.mark.parametrize("step_s", [2.5, 4, 9])
def test_a_smart_codecs_long_steps_keep_whoever_stands_and_no_walker(step_s):
    tracker = Tracker(itertools.count(1))
    for n in range(5):
        tracker.update(heads_at([(100, 100), (300 + 25 * n, 500)]), BLANK, n / 5)
    for n in range(1, 6):
        seen = [] if n == 3 else [(100 + 6 * (n % 2), 100)]
        ids = tracker.update(heads_at([*seen, (430, 500)]), BLANK, 0.8 + n * step_s).ids
    assert ids[0] == 1
    assert ids[1] != 2


def test_tracks_follow_a_picture_that_is_shifted_and_scaled():
    tracker, xy = Tracker(itertools.count(1)), np.array([(400.0, 400), (460, 400)])
    for n in range(4):
        tracker.update(heads_at(xy + 20 * n), BLANK, n / 5)
    tracker.warp(np.array([30.0, 0]), np.array([0.5, 0.5]))
    assert tracker.update(heads_at((xy + 80) / 2 + (30, 0), 10.0), BLANK, 0.8).ids == [1, 2]
