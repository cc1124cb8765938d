from dataclasses import replace

import av
import numpy as np
import pytest

from headcount.inference.detecting import detections_at
from headcount.ingest.frames import Decoded, Display, Frame
from headcount.pipeline import Pipeline
from headcount.settings.camera import AnalysisSettings
from headcount_models.gnanet.peaks import Peaks

LEVELS_APART = 50


class Recorder:
    """A back end whose features are the frame's number, which its brightness tells."""

    def __init__(self):
        self.encoded, self.clips = [], []

    def encode(self, picture):
        self.encoded.append(int(picture[0, 0, 0]) // LEVELS_APART)
        return self.encoded[-1]

    def locate(self, clip, size, threshold):
        self.clips.append(clip)
        return Peaks(np.empty((0, 2)), *np.empty((3, 0)))


def run(model, *frames):
    recorder = Recorder()
    pipeline = Pipeline("cam", replace(model, backend=recorder), AnalysisSettings())
    for number, (pts_s, side) in enumerate(frames):
        source = Decoded(av.VideoFrame(side, side), Display(side, side), pts_s)
        picture = np.full((side, side, 3), number * LEVELS_APART, np.uint8)
        pipeline.push(Frame(source, picture, (0, 0), (1, 1)))
    pipeline.flush()
    return recorder


def test_clips_are_centred_and_each_frame_is_encoded_once(model):
    recorder = run(model, (0, 8), (0.2, 8), (0.4, 8), (0.6, 8))
    assert recorder.clips == [(0, 0, 1), (0, 1, 2), (1, 2, 3), (2, 3, 3)]
    assert recorder.encoded == [0, 1, 2, 3]


def test_no_clip_spans_a_gap_or_a_change_of_size(model):
    recorder = run(model, (0, 8), (0.2, 8), (5, 8), (5.2, 8), (5.4, 16))
    assert recorder.clips == [(0, 0, 1), (0, 1, 1), (2, 2, 3), (2, 3, 3), (4, 4, 4)]


@pytest.mark.parametrize(
    ("threshold", "scores"), [(None, [0.9, 0.45]), (0.5, [0.9]), (0.44, [0.9, 0.45, 0.44])]
)
def test_the_models_threshold_is_soft_and_a_users_is_a_hard_cut(model, threshold, scores):
    peaks = Peaks(np.zeros((5, 2)), np.array([0.9, 0.45, 0.44, 0.43, 0.1]), np.ones(5), np.zeros(5))
    model, settings = replace(model, threshold=0.5, easing=0), AnalysisSettings(threshold=threshold)
    assert detections_at(model, settings, peaks).heads.score.tolist() == scores
