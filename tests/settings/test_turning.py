import numpy as np
import pytest

from headcount.analytics.floor import FloorPlan
from headcount.settings.camera import AnalysisSettings
from headcount.settings.turning import following_rotation, turned

TRAPEZIUM = [(0.3, 0.4), (0.7, 0.4), (0.9, 0.9), (0.1, 0.9)]
DRAWN = AnalysisSettings(
    zones=[{"id": "z", "points": TRAPEZIUM}],
    lines=[{"id": "l", "points": [(0.2, 0.6), (0.7, 0.6)]}],
    masks=[{"id": "m", "points": [(0, 0), (0.1, 0), (0, 0.2)]}],
    floor={"points": TRAPEZIUM, "distances_m": [6, 10, 6, 10]},
    crop=(0.1, 0.2, 0.8, 1),
    aspect="16:9",
)


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_point_stays_on_its_pixel(rotate):
    picture = np.arange(20 * 30).reshape(20, 30)
    shown = np.rot90(picture, -rotate // 90)
    for ends in np.random.default_rng(0).random((50, 2, 2)).tolist():
        (line,) = turned(AnalysisSettings(lines=[{"id": "l", "points": ends}]), rotate).lines
        for (x, y), (u, v) in zip(ends, line.points, strict=True):
            height, width = shown.shape
            assert shown[int(v * height), int(u * width)] == picture[int(y * 20), int(x * 30)]


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_turning_keeps_the_floors_area_and_turning_back_gives_what_was_typed(rotate):
    after = AnalysisSettings.model_validate_json(turned(DRAWN, rotate).model_dump_json())
    assert FloorPlan(after.floor).floor_area_m2(after.zones[0].points) == pytest.approx(60)
    assert after.aspect == ("16:9" if rotate == 180 else "9:16")
    assert turned(after, 0) == DRAWN


def test_what_the_same_edit_moves_is_taken_to_be_in_the_new_picture():
    new = {"id": "new", "points": ((0.5, 0), (0.5, 1))}
    edit = {"rotate": 90, "crop": (0, 0, 0.5, 1), "lines": [*DRAWN.lines, new]}
    after = following_rotation(DRAWN, AnalysisSettings(**dict(DRAWN) | edit))
    assert [line.points for line in after.lines] == [((0.4, 0.2), (0.4, 0.7)), new["points"]]
    assert (after.crop, after.masks) == ((0, 0, 0.5, 1), turned(DRAWN, 90).masks)
