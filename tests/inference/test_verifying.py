from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from headcount import offline
from headcount.inference.verifying import Verdicts, verified
from headcount_models.gnanet.peaks import Peaks
from headcount_models.verifier import HEAD_ROW, TOKEN_PX, patches_of
from tests.rig import media, painted

SIZE_PX = 16


def peaks_at(*rows):
    """Each row is x, y and a score."""
    table = np.array(sorted(rows, key=lambda row: -row[2]), float).reshape(-1, 3)
    return Peaks(table[:, :2], table[:, 2], np.full(len(table), SIZE_PX, float), 0 * table[:, 2])


def middle_of(patch):
    return patch[HEAD_ROW * TOKEN_PX + TOKEN_PX // 2, patch.shape[1] // 2, 0]


class Source:
    """Its verifier takes white for a head, and all else for a thing."""

    def __init__(self):
        self.looks, self._verdicts = 0, Verdicts()

    def verifier(self, patches):
        self.looks += len(patches)
        return np.array([3.0 if middle_of(patch) > 200 else -3.0 for patch in patches])

    def scores(self, now_s, *rows, heads=()):
        picture = np.zeros((480, 640, 3), np.uint8)
        for x, y in heads:
            picture[y - 8 : y + 8, x - 8 : x + 8] = 255
        found, self._verdicts = verified(
            self.verifier, peaks_at(*rows), picture, self._verdicts, now_s
        )
        return dict(zip(found.xy[:, 0].tolist(), found.score.tolist(), strict=True))


def shifted(score, by):
    return pytest.approx(expit(logit(score) + by))


@given(st.integers(0, 199), st.integers(0, 149), st.floats(6, 120))
def test_the_head_is_in_its_token_at_any_place_and_size(x, y, size):
    picture, reach = np.zeros((150, 200, 3), np.uint8), int(size / 2)
    picture[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] = 255
    peaks = Peaks(np.array([[x + 0.5, y + 0.5]]), np.ones(1), np.array([size]), np.zeros(1))
    (patch,) = patches_of(picture, peaks)
    rows, columns = np.nonzero(patch[..., 0] > 200)
    assert len(rows) > 0
    assert abs(rows - (HEAD_ROW + 0.5) * TOKEN_PX).max() <= 0.75 * TOKEN_PX
    assert abs(columns - patch.shape[1] / 2).max() <= 0.75 * TOKEN_PX


def test_a_verdict_raises_a_head_over_a_thing_and_they_change_places():
    scores = Source().scores(0, (100, 100, 0.9), (300, 100, 0.4), heads=[(300, 100)])
    assert [*scores.items()] == [(300, shifted(0.4, 3)), (100, shifted(0.9, -3))]


def test_a_second_peak_on_a_head_does_not_gain_by_it():
    scores = Source().scores(0, (100, 100, 0.9), (107, 100, 0.4), heads=[(100, 100)])
    assert scores == {100: shifted(0.9, 3), 107: 0.4}


def test_a_still_thing_is_looked_at_twice_a_minute_and_stays_uncounted():
    source = Source()
    for frame in range(300):
        assert source.scores(frame / 5, (100 + frame % 2, 100, 0.9)).popitem()[1] < 0.5
    assert source.looks == 2


@pytest.mark.parametrize("score", [0.7, 0.999])
def test_someone_who_sits_down_on_a_rejected_chair_is_looked_at_anew(score):
    source = Source()
    for frame in range(10):
        source.scores(frame / 5, (100, 100, 0.3))
    assert source.scores(2, (100, 100, score), heads=[(100, 100)]) == {100: shifted(score, 3)}


def test_a_sure_walker_keeps_their_one_verdict():
    source = Source()
    for frame in range(25):
        x = 20 + 20 * frame
        assert source.scores(frame / 5, (x, 100, 0.9), heads=[(x, 100)]) == {x: shifted(0.9, 3)}
    assert source.looks == 1


def test_a_restless_scene_gets_a_look_a_second():
    rng, source = np.random.default_rng(0), Source()
    for frame in range(301):
        source.scores(frame / 5, *rng.uniform((0, 0, 0.2), (640, 480, 0.7), (200, 3)))
    assert source.looks == pytest.approx(24 + 60, abs=1)


def test_the_last_looks_are_kept_for_doubtful_peaks():
    source, row = Source(), [(20 + 25 * n, 100, 0.6) for n in range(22)]
    source.scores(0, *row)
    assert source.scores(0.2, (100, 300, 0.99), (200, 300, 0.06)) == pytest.approx(
        {100: 0.99, 200: 0.06}
    )
    assert source.scores(0.4, (400, 400, 0.6)) == {400: shifted(0.6, -3)}
    assert source.scores(30, (100, 300, 0.99)) == {100: shifted(0.99, -3)}


def test_a_crowd_is_left_as_it_is():
    source, crowd = Source(), [(20 + 25 * n, 100, 0.9) for n in range(20)]
    assert {*source.scores(0, *crowd).values()} == {0.9}
    assert source.looks == 0


@pytest.mark.parametrize(("size_px", "shift"), [(48, -3), (72, -1.5), (96, 0)])
def test_a_head_that_is_too_large_to_show_its_body_is_left_to_gnanet(size_px, shift):
    source, picture = Source(), np.zeros((480, 640, 3), np.uint8)
    peaks = replace(peaks_at((300, 200, 0.9)), size=np.array([size_px], float))
    assert verified(source.verifier, peaks, picture, Verdicts())[0].score[0] == shifted(0.9, shift)
    assert source.looks == bool(shift)


def test_what_is_under_a_mask_is_never_looked_at(model):
    source, left = Source(), [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
    finder = replace(painted.square_finder(model, 0.6), verifier=source.verifier)
    settings = offline.read_settings(painted.PLAIN | {"masks": [{"id": "left", "points": left}]})
    pictures = [painted.scene((60, 100), (240, 100))] * 3
    with offline.open_source(pictures, settings, offline.read_timing(source_fps=5)) as recording:
        *_, last = offline.run(recording, finder, settings)
    assert [round(head["x"]) for head in last.result["heads"]] == [240]
    assert source.looks == 1


def test_the_bundled_verifier_tells_heads_from_their_feet_and_from_the_ground(model):
    (picture,) = media.sample_frames(1)
    heads = model.backend.locate([model.backend.encode(picture)] * 3, picture.shape[1::-1], 0.9)
    assert len(heads) >= 2

    def shifts(xy):
        patches = patches_of(picture, replace(heads, xy=xy))
        return np.array([model.verifier(patch[None])[0] for patch in patches])

    assert shifts(heads.xy).min() > 0
    assert shifts(heads.foot).max() < 0
    assert shifts(np.tile([100.0, 480], (len(heads), 1))).max() < 0
