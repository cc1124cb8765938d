import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from headcount.analytics.geometry import floor_area_m2, inside
from headcount.settings.shapes import Floor, Zone

tenths = st.integers(0, 10).map(lambda n: n / 10)
seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_inside_agrees_with_shapely_on_concave_outlines(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0.05, 0.5, 9) * np.exp(2j * np.pi * np.arange(9) / 9) + 0.5 + 0.5j
    zone, xy = Zone(id="star", points=[(z.real, z.imag) for z in corners]), rng.random((50, 2))
    assert (inside(zone.points, xy) == shapely.contains_xy(shapely.Polygon(zone.points), xy)).all()


@given(st.lists(st.tuples(tenths, tenths), max_size=30), tenths)
def test_two_zones_that_tile_the_picture_count_each_head_once(heads, split):
    xy = np.reshape(heads, (-1, 2))
    left, right = ([(side, 0), (split, 0), (split, 1), (side, 1)] for side in (0, 1))
    assert (inside(left, xy) != inside(right, xy)).all()


def test_an_outline_may_repeat_its_first_point():
    zone = Zone(id="closed", points=[(0, 0), (1, 0), (1, 1), (0, 0)])
    assert inside(zone.points, np.array([(0.9, 0.1), (0.1, 0.9)])).tolist() == [True, False]


def photographed(plan_m):
    """A camera 3 m up looks along the floor, with the horizon a fifth down its picture."""
    return [(0.5 + x / (y + 5), 0.2 + 3 / (y + 5)) for x, y in plan_m]


@given(seeds, st.booleans())
def test_an_area_in_perspective_is_that_on_the_floor(seed, clockwise):
    rng = np.random.default_rng(seed)
    plan = np.add([(-1.5, 1), (1.5, 1), (1.5, 5), (-1.5, 5)], rng.uniform(-0.6, 0.6, (4, 2)))
    plan = plan[::-1] if clockwise else plan
    distances = [
        np.hypot(*(plan[a] - plan[b])) for a, b in ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2))
    ]
    floor = Floor(points=photographed(plan), distances_m=distances)
    assert floor_area_m2(floor, photographed([(0, 2), (2, 2), (0, 12)])) == pytest.approx(10, 1e-3)


def test_a_rectangle_needs_no_diagonal_and_the_horizon_has_no_area():
    corners = photographed([(-1, 1), (2, 1), (2, 5), (-1, 5)])
    floor = Floor(points=corners, distances_m=[3, 4, 3.05, 4])
    assert floor_area_m2(floor, corners) == pytest.approx(12.1, abs=0.05)
    assert floor_area_m2(floor, [(0, 0), (1, 0), (1, 1), (0, 1)]) is None
