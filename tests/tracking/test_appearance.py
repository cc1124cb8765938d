import itertools
import pickle

import numpy as np
import pytest

from headcount.tracking.appearance import BodyCrops
from headcount.tracking.carrying import Carrier
from headcount.tracking.config import TrackerConfig
from headcount.tracking.tracker import Tracker
from tests.rig import media
from tests.rig.people import BLUE, GREEN, RED, by_colour, heads_at

SIZE, NONE = 10, heads_at([])


def carried(found):
    held = found.select(~found.counted & (found.track > 0))
    return dict(zip(held.ids, held.xy.tolist(), strict=True))


def follow(frames, embed=by_colour, fps=5):
    """Each frame maps the colours of people to where they are on a line."""
    tracker, ids = Tracker(itertools.count(1)), []
    for number, people in enumerate(frames):
        picture = np.full((120, 600, 3), 114, np.uint8)
        for colour, x in people.items():
            picture[26:96, max(0, x - 5) : max(0, x + 5)] = colour
        heads = heads_at([(x, 20) for x in people.values()], SIZE)
        bodies = embed and BodyCrops(
            embed, (64, 128), picture, heads, tracker.config.max_embeddings
        )
        ids.append(tracker.update(heads, picture, number / fps, bodies).ids)
    return ids


def test_two_who_meet_unseen_and_turn_back_swap_by_motion_but_not_by_looks():
    apart = [*range(60, 5, -5), 0, 0, 0, *range(10, 55, 5)]
    frames = [{RED: 300 - gap, BLUE: 300 + gap} if gap else {} for gap in apart]
    assert follow(frames, embed=None)[-1] == [2, 1]
    assert follow(frames)[-1] == [1, 2]


@pytest.mark.parametrize("fps", [2, 5])
@pytest.mark.parametrize(
    ("who", "x", "hidden_s", "expected"),
    [(RED, 160, 2, 1), (GREEN, 160, 2, 2), (RED, 580, 2, 2), (RED, 160, 20, 2)],
)
def test_someone_returns_to_their_track_if_alike_near_and_soon(fps, who, x, hidden_s, expected):
    frames = [{RED: 100}] * 5 + [{}] * (hidden_s * fps) + [{who: x}] * 4
    assert follow(frames, fps=fps)[-1] == [expected]


def test_someone_who_left_the_picture_is_on_a_new_visit():
    leaving = [{RED: x} for x in range(60, 5, -10)]
    assert follow([*leaving, *[{}] * 15, *leaving[::-1]])[-1] == [2]


def test_a_weak_peak_carries_a_track_for_a_while_and_confirms_none():
    tracker, picture = Tracker(itertools.count(1)), np.zeros((99, 99, 3), np.uint8)
    here, weak = heads_at([(50, 50)]), heads_at([(52, 50)], score=0.4)
    frames = [weak] * 4 + [here] * 4 + [weak] * 8
    tracked = [tracker.update(each, picture, n / 5) for n, each in enumerate(frames)]
    assert [list(carried(each)) for each in tracked] == [[]] * 8 + [[1]] * 5 + [[]] * 3
    assert tracked[8].heads.ids == []
    assert carried(tracked[8])[1] == [52, 50]


@pytest.mark.parametrize("vanishes", [False, True])
def test_acsiam_carries_a_missed_head_that_is_still_there(model, vanishes):
    (scene,) = media.sample_frames(1)
    tracker, carrier = Tracker(itertools.count(1)), Carrier(model.acsiam.embed, model.acsiam.config)
    for frame in range(7):
        # The walker stands for four frames, and then moves while the detector misses him.
        x, missed = 267 + 4 * max(0, frame - 3), frame > 3
        picture = np.roll(scene, 200 if missed and vanishes else x - 267, 1)
        heads = NONE if missed else heads_at([(x, 226)], 13)
        tracked = tracker.update(heads, picture, frame / 5, carrier=carrier)
    assert carried(tracked) == ({} if vanishes else {1: pytest.approx([279, 226], abs=2.5)})


def test_a_crowd_of_500_gets_no_more_than_the_frames_budget(model):
    rng, tracker, patches = np.random.default_rng(0), Tracker(itertools.count(1)), []
    picture = rng.integers(0, 255, (720, 1280, 3), dtype=np.uint8)

    def counting(embed, kind):
        return lambda batch: patches.extend([kind] * len(batch)) or embed(batch)

    carrier = Carrier(counting(model.acsiam.embed, "search"), model.acsiam.config)
    crowd, most = rng.uniform(0, (1280, 720), (600, 2)), {"search": 0, "crop": 0}
    for frame in range(10):
        patches.clear()
        heads = heads_at(rng.permutation(crowd)[:500] + rng.normal(0, 2, (500, 2)), 16)
        bodies = BodyCrops(
            counting(by_colour, "crop"), (64, 128), picture, heads, TrackerConfig().max_embeddings
        )
        tracker.update(heads, picture, frame / 5, bodies, carrier)
        most = {kind: max(count, patches.count(kind)) for kind, count in most.items()}
    # A search may need its template too.
    assert most == {
        "search": 2 * TrackerConfig().max_searches,
        "crop": TrackerConfig().max_embeddings,
    }


def test_a_hundred_thousand_short_tracks_leave_nothing_behind():
    rng, tracker = np.random.default_rng(0), Tracker(itertools.count(1))
    picture, sizes = np.broadcast_to(np.uint8(114), (9000, 9000, 3)), []
    corner = picture[:9, :9].copy()
    for frame in range(1000):
        if frame % 4 == 0:
            heads = heads_at(rng.uniform(0, 9000, (450, 2)), 3)
        bodies = BodyCrops(by_colour, (64, 128), corner, heads, TrackerConfig().max_embeddings)
        ids = tracker.update(heads, picture, frame / 2, bodies).ids
        if frame in (199, 999):
            sizes.append(len(pickle.dumps(tracker)))
    assert max(filter(None, ids)) > 100_000
    assert sizes[1] < 1.1 * sizes[0]
