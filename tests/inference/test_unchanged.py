from dataclasses import replace

import numpy as np

import headcount
from headcount.inference.unchanged import SceneWatch
from headcount.offline import open_source, run
from headcount.settings.camera import SourceSettings
from tests.rig import media

GREY = np.full((90, 121, 3), 100, np.uint8)


def new_ones(pictures):
    watch = SceneWatch()
    return [index for index, each in enumerate(pictures) if watch.is_new(each, index / 4)]


def test_noise_is_no_change_but_each_second_is_looked_at():
    noise = np.random.default_rng(0).integers(0, 7, (9, *GREY.shape), np.uint8)
    assert new_ones(GREY + noise) == [0, 4, 8]


def test_a_faint_head_of_six_pixels_is_a_change_wherever_it_lies():
    for x in range(4):
        with_head = GREY.copy()
        with_head[40 + x : 46 + x, 50 + x : 56 + x] += 15
        assert new_ones([GREY, with_head, with_head, GREY]) == [0, 1, 3]


def test_a_slow_drift_adds_up_and_a_new_size_is_new():
    assert new_ones([GREY, GREY + 4, GREY + 8, GREY[:40] + 8]) == [0, 2, 3]


class Counting:
    def __init__(self, backend):
        self._backend, self.locate, self.encoded = backend, backend.locate, 0

    def encode(self, picture):
        self.encoded += 1
        return self._backend.encode(picture)


def test_people_who_stand_still_keep_their_heads_and_tracks(model, tmp_path):
    frozen = media.sample_frames(61)[60][128:320, 336:688]
    video = media.write_video(tmp_path / "still.mp4", [frozen] * 20, fps=5, options={"g": "99"})
    people = next(headcount.analyze(video))["count"]
    counting, settings = Counting(model.backend), SourceSettings()
    with open_source(str(video), settings, None) as recording:
        results = [
            each.result for each in run(recording, replace(model, backend=counting), settings)
        ]
    assert counting.encoded <= 5
    assert [result["count"] for result in results] == [people] * 20
    tracks = {head["track"] for result in results[5:] for head in result["heads"]}
    assert len(tracks - {None}) == people >= 5
