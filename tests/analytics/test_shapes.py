import itertools

import numpy as np
import pytest

from headcount.analytics.crowd import Crowd
from headcount.results import ShapeKey
from headcount.settings.camera import AnalysisSettings
from headcount.tracking.tracker import Tracker
from headcount_models.gnanet.config import USUAL_FOOT
from tests.rig.people import heads_at
from tests.rig.scene import ACROSS, LOWER_HALF, SIZE, Scene, walk

HEIGHT_SIZES = USUAL_FOOT[1]
PICTURE = np.zeros((200, 200, 3), np.uint8)


def crossings(frames, **line):
    totals = Scene(lines=[ACROSS | line]).show(*frames).lines["door"]
    return totals["in"], totals["out"]


def totals_of(figures):
    return tuple(figures.lines["door"][name] for name in ("in", "out", "since"))


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (walk(80, 120), (1, 0)),
        (walk(120, 100, 80), (0, 1)),
        (walk(80, 120, 80), (1, 1)),
        (walk(90, 94, 98, 103, 97, 94, 90), (0, 0)),
        ([{-1: (100, 80)}, {-1: (100, 120)}, {-1: (100, 80), -2: (100, 120)}], (0, 0)),
        (walk(80, 120, x=20), (0, 0)),
        (walk(80, *[99, None, 101, None, None] * 30, 120), (1, 0)),
    ],
    ids=[
        "down",
        "up",
        "there and back",
        "jitter",
        "unconfirmed",
        "past the end",
        "on it",
    ],
)
def test_line_crossings(frames, expected):
    assert crossings(frames) == expected


def test_a_line_drawn_the_other_way_swaps_in_and_out():
    assert crossings(walk(80, 120), points=ACROSS["points"][::-1]) == (0, 1)


def test_a_shape_on_the_floor_goes_by_feet():
    above = 100 - HEIGHT_SIZES * SIZE
    frames = walk(above - 25, above + 25)
    assert (crossings(frames), crossings(frames, anchor="foot")) == ((0, 0), (1, 0))
    zones = [LOWER_HALF, LOWER_HALF | {"id": "floor", "anchor": "foot"}]
    counted = Scene(zones=zones).show(*frames).zones
    assert (counted["low"]["count"], counted["floor"]["count"]) == (0, 1)


def test_one_wrong_size_does_not_throw_the_feet():
    tracker = Tracker(itertools.count(1))
    for frame, size in enumerate([10, 10, 10, 14]):
        people = tracker.update(heads_at([(0, 0)], size), PICTURE, frame / 5)
    assert people.ids == [1]
    assert people.foot[0, 1] < 11 * HEIGHT_SIZES


@pytest.mark.parametrize("fps", [2, 5])
def test_a_visit_is_timed_in_seconds_and_outlasts_a_moment_unseen(fps):
    scene = Scene(zones=[LOWER_HALF], fps=fps)
    stay = walk(50, *[150] * 4 * fps, *[None] * fps, *[150] * (5 * fps + 1))
    during = scene.show(*stay).zones["low"]
    assert during == {
        "count": 1,
        "in": 1,
        "out": 0,
        "since": "then",
        "dwell_s": 10,
        "mean_dwell_s": None,
        "wait_s": None,
    }
    after = scene.show(*walk(*[50] * 4 * fps)).zones["low"]
    assert after == during | {"count": 0, "out": 1, "dwell_s": 0, "mean_dwell_s": 10, "wait_s": 0}


@pytest.mark.parametrize(("ys", "visits"), [([99, 101] * 40, 1), ([90, 101, 90], 0)])
def test_someone_on_a_zones_edge_makes_one_visit_at_most(ys, visits):
    zone = Scene(zones=[LOWER_HALF]).show(*walk(*ys, *[None] * 20)).zones["low"]
    assert (zone["in"], zone["out"]) == (visits, visits)


def test_visits_that_a_reconnection_cuts_short_end_untimed():
    scene = Scene(zones=[LOWER_HALF])
    scene.show(*walk(*[150] * 9))
    scene.shapes.forget_tracks()
    zone = scene.show({}).zones["low"]
    assert (zone["in"], zone["out"], zone["mean_dwell_s"]) == (1, 1, None)


def test_the_expected_wait_is_the_queues_length_times_the_time_between_exits():
    scene = Scene(zones=[LOWER_HALF], fps=1)

    def wait_s(first, length, seconds):
        queue = {track: (track, 150) for track in range(first, first + length)}
        return scene.show(*[queue] * seconds).zones["low"]["wait_s"]

    waits_s = [wait_s(first, 4, 20) for first in range(1, 14)]
    assert (waits_s[0], waits_s[-1]) == (None, 80)
    assert waits_s[1:] == pytest.approx([80] * 12, abs=13)
    assert wait_s(13, 8, 1) == 160
    assert wait_s(13, 8, 600) > 600
    # An hour with nobody to serve says nothing of the pace.
    assert wait_s(0, 0, 3600) == 0
    assert 20 < wait_s(30, 1, 1) < 80


@pytest.mark.parametrize(
    ("points", "rotate", "expected"),
    [
        ([(0.75, 0.5), (0.25, 0.5)], 0, (0, 1)),
        ([(0.8, 0.4), (0.2, 0.6)], 0, (0, 1)),
        ([(0.5, 0.75), (0.5, 0.25)], 0, (1, 0)),
        ([(0.75, 0.5), (0.25, 0.5)], 180, (1, 0)),
        ([(0.5, 0.75), (0.5, 0.25)], 90, (0, 1)),
    ],
    ids=["swapped", "and moved", "drawn anew", "turned with the picture", "and swapped"],
)
def test_totals_swap_with_the_lines_direction_also_over_a_restart(points, rotate, expected):
    scene, edited = (
        Scene(lines=[ACROSS]),
        {"lines": [ACROSS | {"points": points}], "rotate": rotate},
    )
    scene.show(*walk(80, 120))
    restarted = Scene(scene.shapes.totals, **edited)
    scene.shapes.configure(AnalysisSettings(**edited))
    for each in (scene, restarted):
        assert totals_of(each.show({})) == (*expected, "then")


def test_totals_go_on_from_those_stored_and_last_as_long_as_the_id():
    scene = Scene(
        {ShapeKey("line", "door"): {"in": 7, "out": 2, "since": "before"}}, lines=[ACROSS]
    )
    scene.show(*walk(80, 120))
    scene.shapes.configure(AnalysisSettings(lines=[ACROSS | {"points": [(0, 0.9), (1, 0.9)]}]))
    assert totals_of(scene.show(*walk(120))) == (8, 2, "before")
    scene.shapes.configure(AnalysisSettings())
    assert scene.shapes.totals == {}


def test_a_crowd_gives_the_zones_their_counts_and_densities():
    floor = {"points": [(0, 0), (1, 0), (1, 1), (0, 1)], "distances_m": [4, 5, 4, 5]}
    zones = [LOWER_HALF, LOWER_HALF | {"id": "floor", "anchor": "foot"}]
    cells = np.array([(50.0, 10), (50, 80), (50, 150)])
    crowd = Crowd(cells, np.array([3, 10, 24.6]), heads_at([(50, 150)], SIZE))
    counted = Scene(zones=zones, floor=floor).show({1: (50, 150)}, crowd=crowd).zones
    assert [(zone["count"], zone["density"]) for zone in counted.values()] == [
        (25, 2.46),
        (35, 3.46),
    ]


@pytest.mark.parametrize(
    ("ys", "expected"),
    [((88, 100, 112, 124), 1), ((97, 108, 119, 130), 1), ((109, 120, 131, 142), 0)],
)
def test_a_crossing_before_the_track_has_an_id_counts_once_it_has(ys, expected):
    tracker, scene = Tracker(itertools.count(1)), Scene(lines=[ACROSS])
    for frame, y in enumerate(ys):
        people = tracker.update(heads_at([(100, y)], SIZE), PICTURE, frame / 5)
        door = scene.shapes.update(people, None, (200, 200), frame / 5, None).lines["door"]
        assert people.ids == [1 if frame >= 2 else None]
    assert (door["in"], door["out"]) == (expected, 0)
