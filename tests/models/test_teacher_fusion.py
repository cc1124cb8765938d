import numpy as np
import pytest

from headcount_models.gnanet.peaks import Peaks
from headcount_models.teacher.fusion import Bodies, along_tracks, joined, labels_of, with_bodies

SIZE = 640, 480
NO_BODIES = Bodies(np.empty((0, 4)), np.empty(0))
STANDING = Bodies(np.array([[80.0, 88, 120, 230]]), np.array([0.95]))


def peaks(*rows):
    """Each row is x, y and a score. Heads are 20 pixels wide."""
    rows = np.reshape(rows, (-1, 3)).astype(float)
    return Peaks(rows[:, :2], rows[:, 2], np.full(len(rows), 20.0), np.zeros(len(rows)))


def heads(found):
    return found.xy[found.score > 0.5].tolist()


def test_a_body_settles_a_doubtful_head_and_gives_its_feet():
    found = with_bodies(peaks((300, 100, 0.4), (100, 100, 0.3)), STANDING, SIZE)
    assert (heads(found), found.foot[0].tolist()) == ([[100, 100]], [100, 230])


def test_a_body_vouches_for_one_head_and_prefers_its_top():
    found = with_bodies(peaks((100, 170, 0.4), (100, 100, 0.3)), STANDING, SIZE)
    assert heads(found) == [[100, 100]]


def test_a_sure_head_needs_no_body():
    assert heads(with_bodies(peaks((100, 100, 0.9)), NO_BODIES, SIZE)) == [[100, 100]]


@pytest.mark.parametrize(
    ("scores", "counted"), [((0.9, 0.3, 0.9), True), ((0, 0.7, 0), False), ((0, 0.9, 0.9), True)]
)
def test_neighbouring_frames_fill_a_dip_and_drop_a_flicker(scores, counted):
    clip = [peaks(*[(100 + 15 * at, 100, score)] * bool(score)) for at, score in enumerate(scores)]
    assert bool(heads(along_tracks(*clip))) == counted


def test_doubtful_peaks_and_bodies_without_a_head_are_ignored_not_background():
    found = with_bodies(peaks((300, 100, 0.99), (400, 100, 0.7), (500, 100, 0.02)), STANDING, SIZE)
    labels = labels_of(found, STANDING)
    assert labels.xy.tolist() == [[300, 100]]
    assert labels.ignore.tolist() == [[380, 80, 420, 120], [80, 88, 120, 230]]
    assert np.isnan(labels.feet).all()


def test_a_head_that_two_scales_find_is_one_head():
    found = joined([peaks((100, 100, 0.6)), peaks((104, 100, 0.9), (130, 100, 0.7))])
    assert found.xy.tolist() == [[104, 100], [130, 100]]
