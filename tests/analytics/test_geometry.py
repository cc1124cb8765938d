import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from headcount.analytics.geometry import inside
from headcount.settings.shapes import Zone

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
