"""The shipped int8 model with default settings, the same for every scene.

The bounds are the model card's figures, with room for the rounding of other processors. Long
videos are sampled at a lower rate, to be quick.
"""

import re
from pathlib import Path

import pytest

from bench import accuracy


def in_readme(measure):
    """Give the figure in the row of the README's table that has these words."""
    text = (Path(__file__).parents[1] / "README.md").read_text()
    return float(re.search(rf"^\|[^|]*{measure}[^|]*\| ([\d.]+)", text, re.MULTILINE)[1])


def test_shanghaitech_b(shared_data):
    score = accuracy.shanghaitech(shared_data / "shanghaitech-b")
    assert score.pictures == 32
    assert score.mae <= 6.5
    assert score.f1 >= 0.80


def test_mall(shared_data):
    score = accuracy.mall(shared_data / "mall")
    assert score.pictures == 200
    assert score.mae <= 2.2
    assert score.f1 >= 0.82
    assert score.mae == pytest.approx(in_readme("Mall"), abs=0.15)


def test_the_model_for_doors_and_rooms_finds_more_heads(shared_data):
    assert accuracy.shanghaitech(shared_data / "shanghaitech-b", "gnanet-compact-4").f1 >= 0.82
    assert accuracy.mall(shared_data / "mall", "gnanet-compact-4").f1 >= 0.855


def test_pets(shared_data):
    score, identity, crossed = accuracy.bodies(shared_data / "tracks" / "pets09-s2l1.mp4")
    assert score.f1 >= 0.92
    assert score.f1 == pytest.approx(in_readme("on a campus"), abs=0.01)
    # One swap of two long tracks costs up to 0.05.
    assert identity["IDF1"] >= 0.8
    assert identity["IDF1"] == pytest.approx(in_readme("IDF1"), abs=0.06)
    assert identity["MOTA"] >= 0.86
    assert all(0.8 <= counted / labelled <= 1.15 for counted, labelled in crossed.values())


def test_tud(shared_data):
    assert accuracy.bodies(shared_data / "tracks" / "tud-stadtmitte.mp4")[0].f1 >= 0.90


def test_an_empty_car_park(shared_data):
    assert accuracy.mean_count(shared_data / "rooms" / "car-detection.mp4", fps=1) <= 0.02


def test_one_visitor_at_a_time(shared_data):
    video = shared_data / "rooms" / "one-by-one-person-detection.mp4"
    one, none, tracks = accuracy.one_visitor(video, fps=2)
    assert min(one, none) >= 0.98
    assert 6 <= tracks <= 8
