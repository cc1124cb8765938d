import numpy as np
import pytest

from headcount import HeadcountError, analyze
from headcount.analytics.geometry import unmasked
from headcount.analytics.visibility import hidden_share
from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line, Zone


def box(left, top, right, bottom):
    points = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return {"id": f"at-{left}-{top}", "points": points}


@pytest.mark.parametrize(
    ("settings", "of_heads", "of_feet"),
    [
        ({}, 0, 0),
        ({"crop": (0.5, 0, 1, 1)}, 0.5, 0.5),
        ({"crop": (0, 0, 1, 0.5)}, 1, 0),
        ({"crop": (0, 0, 1, 0.6)}, 1, 0),
        ({"crop": (0, 0.7, 1, 1)}, 1, 1),
        ({"masks": [box(0.1, 0.5, 0.9, 0.7)]}, 1, 0),
        ({"masks": [box(0.1, 0, 0.5, 0.7), box(0.5, 0, 0.9, 0.7)]}, 1, 1),
        ({"crop": (0.5, 0, 1, 1), "masks": [box(0.4, 0.5, 0.9, 0.7)]}, 1, 0.5),
    ],
)
def test_a_line_on_the_floor_is_hidden_only_if_all_above_it_is(settings, of_heads, of_feet):
    for anchor, share in (("head", of_heads), ("foot", of_feet)):
        line = Line(id="a", points=[(0.2, 0.6), (0.8, 0.6)], anchor=anchor)
        assert hidden_share(line, AnalysisSettings(**settings)) == pytest.approx(share)


def test_with_peoples_height_a_line_on_the_floor_is_judged_where_their_heads_are():
    line = Line(id="a", points=[(0.2, 0.6), (0.8, 0.6)], anchor="foot")
    settings = AnalysisSettings(masks=[box(0, 0.3, 0.5, 0.5)])
    assert [hidden_share(line, settings, body) for body in (0.05, 0.2)] == pytest.approx([0, 0.5])


def test_the_hidden_share_is_that_of_the_heads_which_are_left_out():
    rng, zone = np.random.default_rng(0), Zone(**box(0.2, 0.2, 0.8, 0.8))
    heads = rng.uniform(0.2, 0.8, (10_000, 2))
    for _ in range(20):
        crop = np.sort(rng.random((2, 2)), 0)
        masks = [{"id": str(n), "points": rng.random((3, 2)).tolist()} for n in range(3)]
        settings = AnalysisSettings(crop=crop.ravel().tolist(), masks=masks)
        kept = unmasked(settings.masks, heads) & ((crop[0] < heads) & (heads < crop[1])).all(1)
        assert hidden_share(zone, settings) == pytest.approx(1 - kept.mean(), abs=0.02)


def test_a_recording_is_not_counted_with_a_line_that_cannot_be_seen():
    config = {"lines": [{"id": "door", "points": [(0, 0.2), (1, 0.2)]}], "crop": (0, 0.5, 1, 1)}
    with pytest.raises(HeadcountError, match="the line door cannot be seen"):
        next(analyze([np.zeros((64, 64, 3), np.uint8)], config=config))
