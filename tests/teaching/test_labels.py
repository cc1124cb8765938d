from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.detections import Detections
from headcount.store.taught import AuditComparison, CrossingCounts
from headcount.teaching.agreement import interval
from headcount.teaching.comparing import Scored, gain_of
from headcount.teaching.frames import Picked, roles
from headcount.teaching.hindsight import Hindsight, Sightings
from headcount.teaching.labels import Evidence, reduced, settled
from headcount_models.gnanet.peaks import Heads, Peaks
from headcount_models.metrics.points import outside
from headcount_models.teacher.fusion import Bodies
from tests.rig.painted import SIZE, scene

PLACE = np.array([[200.0, 150]])


def frame(step, teachers=(), own=(), bodies=(), shown=(), *, known=True):
    """The camera is sure of one walker, whom the teacher sees too if the view is `known`."""
    walker = 20 + 20 * step, 40
    peaks = np.reshape([(*walker, 0.95 * known), *teachers], (-1, 3))
    rows = np.reshape([(*walker, 0.95, 0.95), *own], (-1, 4))
    sizes = np.full(len(peaks), 16.0)
    return Evidence(
        Peaks(peaks[:, :2], peaks[:, 2], sizes, 0 * sizes),
        Bodies(np.reshape(bodies, (-1, 4)), np.full(len(bodies), 0.99)),
        Sightings(rows[:, :2], rows[:, 2], np.full(len(rows), 16.0), rows[:, 3]),
        SIZE,
        reduced(scene(walker, *shown)),
        night=False,
    )


def taught_as(labels):
    if (np.linalg.norm(labels.xy - PLACE, axis=1) < 5).any():
        return "head"
    return "background" if outside(PLACE, labels.ignore).all() else "ignored"


@pytest.mark.parametrize(
    ("teacher", "score", "track", "known", "taught"),
    [
        (0.9, 0, 0, True, "head"),
        (0.4, 0.8, 0, True, "head"),
        (0.4, 0, 0.7, True, "head"),
        (0.4, 0, 0, True, "ignored"),
        (0, 0.8, 0, True, "background"),
        (0, 0.8, 0, False, "ignored"),
        (0, 0.8, 0.8, True, "ignored"),
        (0, 0.8, 0.8, False, "head"),
        (0, 0, 0.5, False, "ignored"),
        (0, 0, 0, True, "background"),
    ],
)
def test_what_the_teacher_and_the_tracks_make_of_a_place(teacher, score, track, known, taught):
    first = frame(0, [(200, 150, teacher)], [(200, 150, score, track)], known=known)
    others = [frame(step, known=known) for step in range(1, 9)]
    assert taught_as(settled([first, *others])[0]) == taught


@pytest.mark.parametrize(("score", "x"), [(1, 207), (0.5, 203.5), (0, 200)])
def test_a_head_lies_nearer_to_the_cameras_own_peak_the_surer_that_is(score, x):
    first = frame(0, [(200, 150, 0.9)], [(210, 150, score, 0.9)])
    assert settled([first, *map(frame, range(1, 9))])[0].xy[1] == pytest.approx((x, 150))


@pytest.mark.parametrize("sign", [{"bodies": [(180, 130, 220, 230)]}, {"shown": [(200, 150, 30)]}])
def test_someone_whose_head_both_have_missed_is_not_background(sign):
    others = [frame(step) for step in range(1, 9)]
    assert taught_as(settled([frame(0, **sign), *others])[0]) == "ignored"


def test_a_head_that_the_teacher_denies_is_not_background_if_it_has_come_into_the_scene():
    first = frame(0, own=[(200, 150, 0.8, 0)], shown=[(200, 150, 6)])
    assert taught_as(settled([first, *map(frame, range(1, 9))])[0]) == "ignored"


def test_a_track_on_the_body_of_a_labelled_head_is_background():
    first = frame(0, [(200, 100, 0.95)], [(200, 150, 0.8, 0.8)], [(180, 90, 220, 200)])
    assert taught_as(settled([first, *map(frame, range(1, 9))])[0]) == "background"


def test_a_poster_that_only_the_teacher_takes_for_a_head_is_not_taught():
    frames = [frame(step, [(200, 150, 0.9)]) for step in range(9)]
    assert set(map(taught_as, settled(frames))) == {"ignored"}


def test_a_broken_track_is_bridged_and_makes_its_frame_the_most_doubtful():
    hindsight, seen = Hindsight(), []
    for step in range(9):
        heads = Heads(np.array([[10.0 * step, 50], [99, 99]]), np.full(2, 0.9), np.full(2, 16.0))
        found = replace(Detections.of(heads), track=np.array([1, 2]))
        source = SimpleNamespace(pts_s=step / 5, arrival_s=None)
        shown = found.select(np.array([step != 4, True]))
        seen += hindsight.push(SimpleNamespace(source=source, detections=shown))
    seen += hindsight.flush()
    assert (len(seen), np.argmax([each.doubt for each in seen])) == (9, 4)
    np.testing.assert_allclose(seen[4].sightings.xy, [[99, 99], [40, 50]])
    assert (seen[4].sightings.track_score > 0).tolist() == [False, True]


@given(st.lists(st.tuples(st.floats(0, 9e4), st.booleans()), max_size=60))
def test_no_frame_trains_near_one_that_is_kept_apart(moments):
    frames = {
        number: Picked(time=None, heads=[], sizes=[], at_s=at_s, night=night)
        for number, (at_s, night) in enumerate(sorted(moments))
    }
    trains, apart = (
        [frames[number] for number, role in roles(frames).items() if role == wanted]
        for wanted in ("trains", "apart")
    )
    assert all(abs(one.at_s - other.at_s) >= 2 for one in trains for other in apart)
    for night in False, True:
        if sum(each.night == night for each in frames.values()) >= 5:
            assert any(each.night == night for each in apart)


def both(old, new):
    return [Scored("", [], np.array([(3, 0, each) for each in missed])) for missed in (old, new)]


def test_a_gain_is_clear_only_if_it_shows_in_many_frames_and_nothing_speaks_against_it():
    better, same = both([1] * 6, [0] * 6), both([1] * 6, [1] * 6)
    assert (gain_of(better, same), gain_of(same, same)) == ("clear", "unclear")
    assert gain_of(both([9, 1, 1], [0, 1, 1]), []) == "unclear"
    assert gain_of(better[::-1], []) == gain_of(better, better[::-1]) == "loss"
    old, new = (CrossingCounts(right=9, false=false, missed=0) for false in (0, 1))
    assert gain_of(better, same, AuditComparison(recorded="", old=old, new=new)) == "loss"


def test_the_interval_of_agreement_holds_the_truth_though_a_frames_heads_fail_together():
    rng, held = np.random.default_rng(0), 0
    for _ in range(100):
        agreed = rng.binomial(10, rng.beta(1.6, 0.4, 30))
        low, high = interval(np.column_stack([agreed, 10 - agreed, 0 * agreed]))
        held += low <= 2 * 0.8 / 1.8 <= high
    assert held >= 90
    assert interval(np.array([[1, 0, 0]] * 5))[0] < 0.7
