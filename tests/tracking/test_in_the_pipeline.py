from dataclasses import replace
from itertools import islice

import av
import numpy as np

from headcount import offline
from headcount.bundled import SAMPLE_CLIP
from headcount.ingest.frames import Decoded, Display
from headcount.ingest.recordings import Recording
from headcount.settings.camera import SourceSettings
from headcount_models.gnanet.peaks import Peaks


def results(model, frames, **settings):
    recording = Recording("clip", None, iter(frames))
    return [each.result for each in offline.run(recording, model, SourceSettings(**settings))]


def test_a_stream_that_drops_frames_counts_what_the_file_does(model):
    with offline.open_source(str(SAMPLE_CLIP), SourceSettings(), None) as recording:
        frames = list(islice(recording.frames, 0, 100, 2))
    kept = np.random.default_rng(0).random(len(frames)) > 0.3
    line = {"id": "path", "points": [(0.75, 0), (0.75, 1)]}
    whole, dropped = (
        results(model, each, lines=[line])
        for each in (frames, [frame for frame, keep in zip(frames, kept, strict=True) if keep])
    )

    def tracks(run):
        return {head["track"] for result in run for head in result["heads"]} - {None}

    assert whole[-1]["lines"] == dropped[-1]["lines"]
    assert whole[-1]["lines"]["path"]["in"] + whole[-1]["lines"]["path"]["out"] >= 2
    assert abs(len(tracks(whole)) - len(tracks(dropped))) <= 2


class Fading:
    """A back end that finds one head, whose score is the picture's brightness."""

    def encode(self, picture):
        return picture[0, 0, 0] / 255

    def locate(self, clip, size, threshold):
        return Peaks(np.array([[32.0, 20]]), np.array([clip[1]]), np.array([8.0]), np.zeros(1))


def test_a_carried_track_stays_in_its_zone_is_no_head_and_expires(model):
    levels = [250] * 4 + [90] * 2 + [250] + [90] * 8
    frames = [
        Decoded(
            av.VideoFrame.from_ndarray(np.full((64, 64, 3), level, np.uint8)),
            Display(64, 64),
            n / 5,
        )
        for n, level in enumerate(levels)
    ]
    zone = {"id": "all", "points": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    fading = replace(model, backend=Fading(), verifier=None)
    run = results(fading, frames, zones=[zone], threshold=0.5, carry=True)
    assert [each["count"] for each in run] == [1] * 4 + [0] * 2 + [1] + [0] * 8
    assert [each["zones"]["all"]["count"] for each in run] == [1] * 12 + [0] * 3
    assert run[6]["heads"][0]["track"] == run[3]["heads"][0]["track"] == 1
    assert "visitors" not in run[6]
    assert "person" not in run[6]["heads"][0]
