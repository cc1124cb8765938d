import pytest

from tests.rig.scene import Scene, walk


def band(name, top, bottom):
    ys = top / 200, bottom / 200
    return {"id": name, "points": [(0, ys[0]), (1, ys[0]), (1, ys[1]), (0, ys[1])]}


TOP, MIDDLE, BOTTOM = band("a", 0, 50), band("m", 80, 120), band("b", 150, 200)
HALVES = [band("a", 0, 100), band("b", 100, 200)]
DOWN = list(range(12, 200, 5))


def trips(zones, ys):
    (scene := Scene(zones=zones)).show(*walk(*ys))
    return [trip.origin + trip.destination for trip in scene.trips]


@pytest.mark.parametrize(
    ("zones", "ys", "expected"),
    [
        (HALVES, DOWN + DOWN[::-1], ["ab", "ba"]),
        (HALVES, [*[80] * 5, *([98] * 20 + [102] * 20) * 5, *[80] * 5], []),
        ([TOP, MIDDLE, BOTTOM], DOWN, ["am", "ab", "mb"]),
        ([band("a", 0, 130), band("b", 70, 200)], DOWN, ["ab"]),
        ([band("a", 0, 130), band("b", 70, 200)], DOWN[18:] + DOWN[::-1], ["ba"]),
        ([band("all", 0, 200), MIDDLE], DOWN + DOWN[::-1], []),
        ([TOP, BOTTOM], [*[20] * 5, *[100] * 30, *[20] * 5], []),
        ([TOP, BOTTOM | {"min_visit_s": 5}], DOWN, []),
    ],
    ids=["back", "on the edge", "via", "overlap", "from both", "nested", "returns", "too brief"],
)
def test_trips(zones, ys, expected):
    assert trips(zones, ys) == expected


def test_a_trip_lasts_from_leaving_to_arriving_and_is_made_by_one_track():
    scene = Scene(zones=[TOP, BOTTOM])
    scene.show(*walk(*[20] * 50, *[100] * 99, *[180] * 50))
    scene.show(*[{2: (100, 20)}] * 5, *[{3: (100, 180)}] * 5)
    assert scene.trips == [("a", "b", pytest.approx(20))]
