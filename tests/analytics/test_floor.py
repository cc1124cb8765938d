"""Areas on the floor, and at the height of heads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount import analyze
from headcount.analytics.floor import HEAD_HEIGHT_M, FloorPlan
from headcount.settings.shapes import Floor, Zone
from tests.rig.people import heads_at

seeds = st.integers(0, 2**32 - 1)
SIZE = 640, 480
MALL = {
    "points": [[0.283, 0.4], [0.717, 0.4], [0.892, 0.9], [0.108, 0.9]],
    "distances_m": [6, 8] * 2,
}
MALL_HEADS = {
    "id": "heads",
    "points": [[0.283, 0.251], [0.717, 0.251], [0.892, 0.631], [0.108, 0.631]],
}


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
    assert FloorPlan(floor).floor_area_m2(photographed([(0, 2), (2, 2), (0, 12)])) == pytest.approx(
        10, 1e-3
    )


def test_a_rectangle_needs_no_diagonal_and_the_horizon_has_no_area():
    corners = photographed([(-1, 1), (2, 1), (2, 5), (-1, 5)])
    floor = Floor(points=corners, distances_m=[3, 4, 3.05, 4])
    assert FloorPlan(floor).floor_area_m2(corners) == pytest.approx(12.1, abs=0.05)
    assert FloorPlan(floor).floor_area_m2([(0, 0), (1, 0), (1, 1), (0, 1)]) is None


def seen_from(camera_m, tilt_degrees, roll_degrees, focal_px):
    """Give a square of floor, a zone as large among the heads, its area, and a head."""
    tilt, roll = np.radians([tilt_degrees, roll_degrees])
    ahead, down = np.array([(0, np.cos(tilt), -np.sin(tilt)), (0, -np.sin(tilt), -np.cos(tilt))])
    side_m = 0.2 * (camera_m - HEAD_HEIGHT_M)

    def square(height_m):
        corners = side_m / 2 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        rays = corners + ahead * (camera_m - height_m) / np.sin(tilt)
        pixels = (rays[:, 0] + 1j * rays @ down) * np.exp(1j * roll) * focal_px / (rays @ ahead)
        return [(0.5 + each.real / SIZE[0], 0.5 + each.imag / SIZE[1]) for each in pixels]

    head_px = 0.225 * focal_px * np.sin(tilt) / (camera_m - HEAD_HEIGHT_M)
    floor = {"points": square(0), "distances_m": [side_m] * 4}
    zone = Zone(id="heads", points=square(HEAD_HEIGHT_M))
    return floor, zone, side_m**2, heads_at([(320, 240)], head_px)


def measured_m2(floor, zone, people):
    (plan := FloorPlan(Floor(**floor))).update(people, SIZE)
    return 1e6 / plan.density(zone, 1e6)


@given(st.floats(2.4, 20), st.floats(15, 58), st.floats(-20, 20), st.floats(400, 1200))
def test_the_perspective_of_the_floor_gives_the_area_at_head_height(camera_m, tilt, roll, focal_px):
    floor, zone, area_m2, _ = seen_from(camera_m, tilt, roll, focal_px)
    assert measured_m2(floor, zone, heads_at([], 1)) == pytest.approx(area_m2, rel=0.02)


@pytest.mark.parametrize("tilt", [70, 90])
def test_from_above_it_takes_the_cameras_height_or_else_the_size_of_heads(tilt):
    floor, zone, area_m2, head = seen_from(3, tilt, 0, 500)
    nobody = heads_at([], 1)
    assert measured_m2(floor | {"camera_height_m": 3}, zone, nobody) == pytest.approx(area_m2, 1e-3)
    assert measured_m2(floor, zone, head) == pytest.approx(area_m2, rel=0.02)
    (plan := FloorPlan(Floor(**floor))).update(nobody, SIZE)
    assert (plan.density(zone, 0), plan.density(zone, 3)) == (0, None)


def test_on_mall_a_patch_has_the_same_area_on_the_floor_and_at_head_height(shared_data):
    zones = [MALL_HEADS, {"id": "feet", "anchor": "foot", "points": MALL["points"]}]
    results = analyze(shared_data / "mall" / "mall.mp4", config={"floor": MALL, "zones": zones})
    heads, feet = next(results)["zones"].values()
    assert feet["density"] == round(feet["count"] / 48, 2)
    assert heads["count"] / heads["density"] == pytest.approx(48, rel=0.2)
