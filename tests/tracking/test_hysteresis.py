import itertools
from dataclasses import replace

import numpy as np
import pytest

from headcount import offline
from headcount.detections import Detections
from headcount.tracking.tracker import Tracker
from headcount_models.gnanet.peaks import Heads
from tests.rig import painted

SURE, DOUBTFUL, LEAST, FAINT = 0.95, 0.6, 0.5, 0.4
PICTURE = np.zeros((100, 400, 3), np.uint8)


def counts(frames, step_s=0.2):
    """A frame lists its peaks as (x, score), strongest first. Heads are 20 pixels wide."""
    tracker, found = Tracker(itertools.count(1)), []
    for number, peaks in enumerate(frames):
        x, score = np.reshape(peaks, (-1, 2)).T.astype(float)
        heads = Heads(np.column_stack([x, 0 * x]), score, np.full(len(x), 20.0))
        scene = Detections.of(heads, score == SURE), PICTURE, number * step_s
        found.append(len(tracker.update(*scene, low_score=LEAST).heads))
    return found


def test_a_doubtful_thing_that_stays_put_is_never_counted():
    assert counts([[(100 + number % 2 * 6, DOUBTFUL)] for number in range(20)]) == [0] * 20


def test_a_doubtful_walker_counts_from_the_second_frame():
    assert counts([[(x, DOUBTFUL)] for x in (0, 25, 50, 75)]) == [0, 1, 1, 1]


def test_a_faint_walker_is_not_counted():
    assert counts([[(x, FAINT)] for x in (0, 25, 50, 75)]) == [0] * 4


def test_a_sure_head_is_held_through_a_dip_for_three_seconds():
    assert counts([[(100, SURE)], *[[(100, DOUBTFUL)]] * 8], step_s=0.5) == [1] * 6 + [0] * 3


def test_a_shoulder_does_not_take_the_place_of_its_head():
    assert counts([[(100, SURE)], [(125, SURE), (100, DOUBTFUL)]]) == [1, 1]


def test_a_companion_is_held_beside_a_sure_head():
    assert counts([[(100, SURE), (130, SURE)], [(100, SURE), (130, DOUBTFUL)]]) == [2, 2]


@pytest.mark.parametrize(("x", "step_s"), [(300, 0.2), (100, 2.0)])
def test_a_head_far_away_or_long_ago_proves_nothing(x, step_s):
    assert counts([[(100, SURE)], [(x, DOUBTFUL)]], step_s) == [1, 0]


@pytest.mark.parametrize(
    ("easing", "config", "still", "count"),
    [
        (0.3, {}, False, 1),
        (0.3, {}, True, 0),
        (0.3, {"threshold": 0.8}, False, 0),
        (0.0, {}, False, 0),
    ],
)
def test_only_video_at_a_models_own_eased_threshold_has_hysteresis(
    model, easing, config, still, count
):
    finder = replace(painted.square_finder(model, DOUBTFUL), threshold=0.8, easing=easing)
    pictures = [painted.scene(place) for place in painted.walk(80, 24, 96)]
    settings = offline.read_settings(painted.PLAIN | config)
    timing = offline.read_timing(source_fps=5)
    with offline.open_source(pictures, settings, timing, still=still) as recording:
        *_, last = offline.run(recording, finder, settings, still=still)
    assert last.result["count"] == count
