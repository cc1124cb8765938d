"""Made-up scenes at a door, taken through the tracker and the counting together."""

import itertools

import numpy as np
import pytest

from headcount.analytics.shapes import Shapes
from headcount.settings.camera import AnalysisSettings
from headcount.tracking.appearance import BodyCrops
from headcount.tracking.tracker import Tracker
from tests.rig.people import heads_at

HEAD_PX, HEAD_M, SIDE_PX = 20, 0.23, 1600
MIDDLE = SIDE_PX / 2
PICTURE = np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)
NOBODY = heads_at([])


def all_alike(crops):
    return np.full((len(crops), 4), 0.5, np.float32)


def watch(frames, fps=5, embed=None, **zone):
    """Give the crossings in and out, the ids that were given, and the whole picture as a zone."""
    line = {"id": "door", "points": [(0, 0.5), (1, 0.5)]}
    zone = {"id": "room", "points": [(0, 0), (1, 0), (1, 1), (0, 1)], **zone}
    tracker, shapes, ids = Tracker(itertools.count(1)), Shapes({}), set()
    shapes.configure(AnalysisSettings(lines=[line], zones=[zone]))
    for number, found in enumerate(frames):
        bodies = embed and BodyCrops(embed, (8, 16), PICTURE, found, 4)
        people = tracker.update(found, PICTURE, number / fps, bodies).people
        figures = shapes.update(people, None, (SIDE_PX, SIDE_PX), number / fps, None)
        ids |= set(people.ids) - {None}
    door = figures.lines["door"]
    return (door["in"], door["out"]), ids, figures.zones["room"]


def walking_down(speed_m_s, steps, fps=5):
    """The steps count from the line."""
    return [heads_at([(MIDDLE, MIDDLE + n * speed_m_s / HEAD_M * HEAD_PX / fps)]) for n in steps]


@pytest.mark.parametrize(
    ("fps", "speed_m_s"), [(5, 1.4), (5, 2.5), (5, 4), (5, 6), (2, 3), (1, 1.4), (1, 2.5)]
)
def test_brisk_walkers_and_runners_are_counted_from_four_frames(fps, speed_m_s):
    crossings, ids, _ = watch(walking_down(speed_m_s, (-1.5, -0.5, 0.5, 1.5), fps), fps)
    assert (crossings, ids) == ((1, 0), {1})


def test_two_false_heads_on_either_side_are_no_runner():
    frames = [*walking_down(4, (-0.5, 0.5)), *[NOBODY] * 5]
    assert watch(frames)[:2] == ((0, 0), set())


def test_someone_who_appears_beside_a_flicker_keeps_their_own_place():
    flicker, newcomer = walking_down(4, (-0.5, 0.5))
    assert watch([flicker, *[newcomer] * 5])[:2] == ((0, 0), {1})


def test_someone_in_the_dark_who_is_mostly_too_weak_for_a_head_is_counted():
    scores = (0.45, 0.45, 0.8, 0.8, 0.45)
    frames = [heads_at([(MIDDLE, MIDDLE + 24 * (n - 1))], score=s) for n, s in enumerate(scores)]
    assert watch(frames)[:2] == ((1, 0), {1})


def test_one_who_leaves_below_and_a_look_alike_who_enters_above_make_no_crossing_out():
    passing = walking_down(1.2, range(-3, 4))
    crossings, ids, _ = watch([*passing, *[NOBODY] * 7, *passing[:3]], embed=all_alike)
    assert (crossings, ids) == ((1, 0), {1})


@pytest.mark.parametrize("hidden", [3, 8, 12])
def test_a_walker_keeps_their_track_and_is_counted_behind_an_obstacle(hidden):
    before, after = (walking_down(1.0, range(first, first + 6)) for first in (-7, hidden - 1))
    assert watch([*before, *[NOBODY] * hidden, *after])[:2] == ((1, 0), {1})


def test_someone_who_comes_out_of_an_obstacle_the_other_way_is_someone_else():
    before, after = walking_down(1.0, range(-7, -1)), walking_down(1.0, range(9, 4, -1))
    assert watch([*before, *[NOBODY] * 10, *after])[:2] == ((0, 0), {1, 2})


def test_someone_seated_who_is_often_missed_makes_one_visit():
    seated = [heads_at([(300, 300)])] * 6
    _, ids, room = watch([*(seated + [NOBODY] * 30) * 4, *[NOBODY] * 40])
    assert (ids, room["in"], room["out"], room["mean_dwell_s"]) == ({1}, 1, 1, 22.2)


@pytest.mark.parametrize(("stay_s", "visits"), [(3, 0), (7, 1)])
def test_a_stay_under_min_visit_s_is_no_visit(stay_s, visits):
    room = watch([heads_at([(300, 300)])] * 5 * stay_s + [NOBODY] * 70, min_visit_s=5)[2]
    assert (room["in"], room["out"], room["mean_dwell_s"] is not None) == (visits, visits, visits)


def faint_and_clear(faint_xy, clear_xy):
    return heads_at(clear_xy).join(heads_at(faint_xy, score=0.45))


@pytest.mark.parametrize(("beside_px", "people"), [(25, 1), (200, 2)])
def test_a_faint_peak_that_walks_is_a_person_unless_it_is_on_a_body(beside_px, people):
    ys = MIDDLE + 22 * np.arange(-8, 8)
    frames = [faint_and_clear([(500 + beside_px, y + 40)], [(500, y)]) for y in ys]
    assert watch(frames)[0] == (people, 0)


@pytest.mark.parametrize(("step_px", "crossings"), [(24, 1), (6, 0)])
def test_a_last_step_just_over_the_line_counts_only_at_a_pace(step_px, crossings):
    frames = [heads_at([(500, MIDDLE + 3 - step_px * step)]) for step in range(8, -1, -1)]
    assert watch(frames)[0] == (crossings, 0)
