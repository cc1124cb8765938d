from itertools import groupby

from headcount.runtime.shedding import Shedding


def steps(seconds, overloaded_fps):
    """Give each level in turn, with the seconds that it lasted."""
    shedding, levels = Shedding(), []
    for second in range(seconds):
        shedding.update(overloaded_fps(second, shedding.level), second)
        assert bool(shedding.key_frames_within_s) == (shedding.level == 2)
        levels.append(shedding.level)
    return [(level, len(list(run))) for level, run in groupby(levels)]


def test_reid_goes_first_then_decoding_and_both_come_back():
    found = steps(70, lambda second, _: [1, 0.8] if 5 <= second < 25 else [])
    assert found == [(0, 5), (1, 10), (2, 10), (1, 29), (0, 16)]


def test_cameras_that_get_several_results_a_second_keep_decoding_everything():
    assert steps(100, lambda *_: [4]) == [(1, 100)]


def test_an_urgent_camera_decodes_only_key_frames_once_it_is_starved_itself():
    shedding = Shedding()
    for second in range(12):
        shedding.update([1.0], second)
    cases = [(4, False), (4, True), (1, True)]
    assert [shedding.key_frames_for(fps, urgent=urgent) for fps, urgent in cases] == [2, 0, 2]


def test_a_machine_that_only_just_holds_its_cameras_tries_reid_ever_more_rarely():
    found = steps(220, lambda _, level: [] if level else [4])
    assert [seconds for level, seconds in found if level][:3] == [30, 60, 120]
