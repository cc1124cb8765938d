from dataclasses import replace

import numpy as np
import pytest

from headcount import offline
from tests.rig import painted


def analysed(model, pictures, **config):
    """Give the results, and the widths at which the network saw the pictures."""
    finder, widths = painted.square_finder(model), []
    encode = finder.backend.encode
    finder.backend.encode = lambda seen: widths.append(seen.shape[1]) or encode(seen)
    finder = replace(finder, min_area_px=model.min_area_px)
    settings = offline.read_settings(painted.PLAIN | config)
    with offline.open_source(pictures, settings, offline.read_timing(source_fps=5)) as recording:
        return [each.result for each in offline.run(recording, finder, settings)], widths


@pytest.mark.parametrize(
    ("config", "width"), [({}, 480), ({"crop": [0.5, 0, 1, 1]}, 240), ({"max_side": 1280}, 320)]
)
def test_a_small_picture_is_enlarged_and_its_heads_stay_in_its_own_pixels(model, config, width):
    results, widths = analysed(model, [painted.scene((200, 100, 12))] * 8, **config)
    (head,) = results[-1]["heads"]
    assert widths == [width] * 8
    assert (head["x"], head["y"], head["size"]) == pytest.approx((200, 100, 12), abs=0.7)


def test_a_small_crop_of_a_large_picture_is_not_enlarged(model):
    picture = np.tile(painted.scene((200, 100, 12)), (2, 2, 1))
    assert analysed(model, [picture], crop=[0, 0, 0.5, 0.5], lines=[])[1] == [320]


def test_large_heads_end_it_and_the_walker_keeps_their_track_through_the_door(model):
    walk = [painted.scene(place) for place in painted.walk(240, 72, 200, 30)]
    results, widths = analysed(model, walk)
    assert (widths[0], widths[-1]) == (480, 320)
    assert {head["track"] for result in results[2:] for head in result["heads"]} == {1}
    assert results[-1]["lines"]["door"]["in"] + results[-1]["lines"]["door"]["out"] == 1


def test_blurring_still_covers_a_missed_head_when_enlarging_ends(model):
    finder = replace(painted.square_finder(model), min_area_px=model.min_area_px)
    pictures = [painted.scene(), *[painted.scene((240, 60, 30))] * 10]
    for picture in pictures[1:]:
        picture[170:190, 50:70] = 0
    settings = offline.read_settings(painted.PLAIN | {"privacy": "blur"})
    with offline.open_source(pictures, settings, offline.read_timing(source_fps=5)) as recording:
        covers = [each.cover for each in offline.run(recording, finder, settings)]
    assert all(cover[len(cover) * 3 // 4, cover.shape[1] * 3 // 16] for cover in covers[1:])
