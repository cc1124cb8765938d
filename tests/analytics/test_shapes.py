import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.analytics.lines import LineCounter
from headcount.analytics.zones import count_inside
from headcount.settings.camera import Line, Zone

ACROSS = ((0.25, 0.5), (0.75, 0.5))


def crossings(path, track=1, points=ACROSS):
    counter = LineCounter(Line(id="door", points=points), None)
    for index, (x, y) in enumerate(path):
        head = {"x": x, "y": y, "score": 1, "size": 10, "track": track}
        totals = counter.update([head], (200, 200), index / 5)
    return totals["in"], totals["out"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(100, 80), (100, 120)], (1, 0)),
        ([(100, 120), (100, 100), (100, 80)], (0, 1)),
        ([(100, 80), (100, 120), (100, 80)], (1, 1)),
        ([(100, 90), (100, 98), (100, 103), (100, 97), (100, 90)], (0, 0)),
        ([(20, 80), (20, 120)], (0, 0)),
        ([(100, 80), *[(100, 99), (100, 101)] * 30, (100, 120)], (1, 0)),
    ],
    ids=["down", "up", "there and back", "jitter", "past the end", "standing on it"],
)
def test_line_crossings(path, expected):
    assert crossings(path) == expected


def test_a_line_drawn_the_other_way_swaps_in_and_out():
    assert crossings([(100, 80), (100, 120)], points=ACROSS[::-1]) == (0, 1)


def test_unconfirmed_heads_cross_nothing():
    assert crossings([(100, 80), (100, 120)], track=None) == (0, 0)


def test_a_concave_zone_leaves_out_its_notch():
    zone = Zone(id="u", points=[(0, 0), (0.3, 0), (0.5, 0.8), (0.7, 0), (1, 0), (1, 1), (0, 1)])
    inside = [count_inside(zone, np.array([xy])) for xy in [(0.1, 0.1), (0.5, 0.1), (0.5, 0.9)]]
    assert inside == [1, 0, 1]


tenths = st.integers(0, 10).map(lambda n: n / 10)


@given(st.lists(st.tuples(tenths, tenths), max_size=30), tenths)
def test_two_zones_that_tile_the_picture_count_each_head_once(heads, split):
    xy = np.reshape(heads, (-1, 2))
    left = Zone(id="left", points=[(0, 0), (split, 0), (split, 1), (0, 1)])
    right = Zone(id="right", points=[(split, 0), (1, 0), (1, 1), (split, 1)])
    assert count_inside(left, xy) + count_inside(right, xy) == len(heads)
