import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from headcount.teaching.picking import Candidate, Picker


def picked(most, candidates):
    picker, held = Picker(most), set()
    for number, candidate in enumerate(candidates):
        held = (held | {number}) - {picker.offer(number, candidate)}
    return held


def scene(place, doubt=1.0, seed=0):
    """Someone stands at one of 100 places, and the camera adds noise."""
    thumbnail = np.random.default_rng(seed).uniform(98, 102, 100)
    thumbnail[place] = 20
    return Candidate(thumbnail, doubt)


def test_of_a_scene_that_stands_still_only_the_most_doubtful_frame_is_kept():
    doubts = [0.1, 0.2, 3.0, 0.1, 1.0]
    assert picked(30, [scene(0, doubt, seed) for seed, doubt in enumerate(doubts)]) == {2}


def test_of_frames_that_differ_alike_those_that_leave_most_doubt_are_kept():
    frames = [scene(place, 4.0 if place % 3 == 0 else 0.2) for place in range(90)]
    assert picked(30, frames) == set(range(0, 90, 3))


def test_a_rare_view_is_kept_among_many_more_doubtful_ones_that_are_alike():
    night = Candidate(np.full(100, 10.0), 0.5)
    assert 0 in picked(30, [night, *(scene(place, 3.0) for place in range(100))])


@given(st.lists(st.tuples(st.integers(0, 20), st.floats(0, 9)), max_size=40), st.integers(1, 9))
def test_it_holds_as_many_different_frames_as_it_may(frames, most):
    held = picked(most, [scene(place, doubt, seed) for seed, (place, doubt) in enumerate(frames)])
    places = {frames[number][0] for number in held}
    assert len(places) == len(held) == min(most, len({place for place, _ in frames}))
