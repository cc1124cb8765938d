import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from headcount_models.data.labels import Labels
from headcount_models.gnanet.peaks import find_heads
from headcount_models.gnanet.targets import make_targets, plus_signs


def blank():
    return np.tile(np.float32([-9, 0, 0, 0, 0, 0])[:, None, None], (64, 64))


def perfect_maps(xy, size):
    maps = make_targets(Labels(np.array(xy), np.full(len(xy), size)), blank()).maps
    maps[0] = logit(maps[0].clip(1e-4, 1 - 1e-4))
    return maps


@given(st.floats(1, 127), st.floats(1, 127), st.floats(5, 120))
def test_a_target_reads_back_as_its_head(x, y, size):
    heads = find_heads(perfect_maps([(x, y)], size), (128, 128), 0.5)
    assert np.column_stack([heads.xy, heads.size]) == pytest.approx(
        np.array([[x, y, size]]), abs=0.01
    )


def test_small_heads_5_px_apart_stay_apart():
    heads = find_heads(perfect_maps([(51.0, 51.0), (56.0, 51.0)], 6.0), (128, 128), 0.5)
    assert sorted(heads.xy[:, 0]) == pytest.approx([51, 56], abs=0.01)


def test_a_plateau_is_one_head_and_the_padding_has_none():
    maps = blank()
    maps[0, 10:12, 10:12] = maps[0, 60, 60] = 3
    assert len(find_heads(maps, (100, 100), 0.5)) == 1


def test_a_point_label_teaches_no_size_and_an_ignored_region_nothing():
    labels = Labels(np.array([(30.0, 30.0)]), np.array([np.nan]), np.array([[80, 80, 100, 100]]))
    weights = make_targets(labels, blank()).weights
    assert weights[1].any()
    assert not weights[3].any()
    assert not weights[:, 40:50, 40:50].any()


def test_a_head_guessed_from_a_body_moves_to_where_the_network_sees_one():
    seen = perfect_maps([(69.0, 61.0)], 20.0)
    guess = Labels(np.array([(62.0, 60.0)]), np.array([20.0]), approximate=True)
    heat = make_targets(guess, seen).maps[0]
    assert np.unravel_index(heat.argmax(), heat.shape) == (30, 34)


def test_each_head_claims_one_peak_and_the_rest_are_false_unless_ignored():
    peaks = [(21.0, 21.0), (27.0, 21.0), (61.0, 61.0), (101.0, 101.0)]
    labels = Labels(np.array([(22.0, 21.0)]), np.array([8.0]), np.array([[90, 90, 110, 110]]))
    maps, weights = make_targets(labels, perfect_maps(peaks, 8.0))
    assert np.argwhere(weights[4]).tolist() == [[10, 10], [10, 13], [30, 30]]
    assert np.argwhere(maps[4]).tolist() == [[10, 10]]


def test_a_head_without_a_peak_merges_into_the_nearest_unless_it_is_far():
    heads = [(21.0, 21.0), (24.0, 21.0), (21.0, 25.0), (41.0, 21.0), (101.0, 101.0)]
    seen = perfect_maps([heads[0], heads[3]], 8.0)
    maps, weights = make_targets(Labels(np.array(heads), np.full(5, 8.0)), seen)
    assert np.argwhere(weights[5]).tolist() == [[10, 10], [10, 20]]
    assert maps[5, 10, [10, 20]].tolist() == [2, 0]


def test_the_correction_decides_between_equally_hot_peaks():
    maps = blank()
    maps[0, 10, 10] = maps[0, 30, 30] = maps[0, 50, 50] = -1
    maps[4, 30, 30], maps[4, 50, 50] = 2, 3
    assert find_heads(maps, (128, 128), 0.5).xy.tolist() == [[101, 101], [61, 61]]


def test_the_papers_plus_sign_reads_back_as_its_head():
    signs = plus_signs(Labels.of_points([(10.2, 20.7), (40, 5), (-3, 9)]), (32, 48)).maps
    assert signs[0, 19:22, 9:12].tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    heads = find_heads(signs * 20 - 10, (48, 32), 0.5)
    assert sorted(heads.xy.tolist()) == [[10.5, 20.5], [40.5, 5.5]]


@pytest.mark.parametrize(("size", "heads"), [(16.0, 2), (80.0, 1)])
def test_peaks_half_a_head_apart_are_one_head_only_if_it_is_large(size, heads):
    maps = perfect_maps([(41.0, 61.0), (41.0 + size / 2, 61.0)], size)
    assert len(find_heads(maps, (128, 128), 0.5)) == heads
