"""Each scene is made for one finding. The painted ones do not depend on the shipped weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from bench import placement
from headcount import offline
from headcount.placement.findings import findings
from headcount.placement.watch import Watch
from tests.rig import media
from tests.rig.painted import DOOR, PLAIN, scene, square_finder, walk


def watched(model, pictures, rate=5, **config):
    settings, watch = offline.read_settings(PLAIN | config), Watch()
    with offline.open_source(pictures, settings, offline.read_timing(source_fps=rate)) as source:
        for analysed in offline.run(source, model, settings):
            watch.note(analysed)
    return watch, settings, analysed


def checked(model, pictures, rate=5, **config):
    watch, settings, _ = watched(model, pictures, rate, **config)
    return findings(watch.seen(settings), settings, model)


def kinds(found):
    return [finding.kind for finding in found]


def walkers(first_y=10, last_y=230, step_px=12, rounds=1, **painting):
    """Five people walk side by side, with an empty floor before and after them."""
    walks = [walk(x, first_y, last_y, step_px=step_px) for x in range(30, 320, 65)]
    crossing = [scene(*heads, **painting) for heads in zip(*walks, strict=True)]
    return [scene()] * 8 + (crossing + [scene()] * 23) * rounds


def line_at(y, **more):
    return [DOOR | {"points": [[0, y], [1, y]], **more}]


@pytest.fixture(scope="module")
def squares(model):
    return square_finder(model)


def test_a_line_is_judged_where_it_is_now_by_who_has_already_walked(squares):
    watch, settings, _ = watched(squares, walkers())

    def with_line(y, **more):
        moved = offline.read_settings(PLAIN | {"lines": line_at(y, **more)})
        return findings(watch.seen(moved), moved, squares)

    assert with_line(0.5) == with_line(0.2) == with_line(0.8, anchor="foot") == []
    for y, anchor in ((0.02, "head"), (0.98, "head"), (0.3, "foot")):
        (finding,) = with_line(y, anchor=anchor, name="Front")
        assert (finding.kind, finding.line) == ("line_at_edge", "door")
        assert "“Front” is so near the edge that 5 of the 5" in finding.problem
    assert watch.seen(settings.model_copy(update={"rotate": 180})) is None


def test_an_edge_that_loses_a_quarter_of_the_people_is_named(squares):
    (finding,) = checked(squares, walkers(rounds=3) + walkers(10, 214), lines=line_at(0.9))
    assert (finding.kind, "5 of the 20" in finding.problem) == ("line_at_edge", True)


def test_the_edge_of_a_crop_is_an_edge(squares):
    (finding,) = checked(squares, walkers(), crop=[0, 0, 1, 0.52])
    assert (finding.kind, "widen the crop" in finding.advice) == ("line_at_edge", True)


@pytest.mark.parametrize("span", [(10, 118), (134, 230)], ids=["end", "begin"])
def test_tracks_that_begin_or_end_on_the_line_are_named(squares, span):
    assert kinds(checked(squares, walkers(*span))) == ["broken_tracks"]


def test_a_line_that_loses_one_direction_is_named_though_the_other_is_busier(squares):
    pictures = walkers(rounds=3) + walkers(230, 124)
    (finding,) = checked(squares, pictures)
    assert (finding.kind, "5 of the 20" in finding.problem) == ("broken_tracks", True)


def test_people_who_pass_beside_a_line_or_still_wait_at_it_are_no_fault(squares):
    beside = [DOOR | {"points": [[0.37, 0.5], [0.43, 0.5]]}]
    assert checked(squares, walkers(10, 118), lines=beside) == []
    waiting = walkers(10, 118)[:-23]
    assert checked(squares, waiting + waiting[-1:] * 25) == []


def test_small_heads_get_the_advice_that_can_help(squares):
    (finding,) = checked(squares, walkers(step_px=6, head_px=6))
    assert (finding.kind, "higher resolution" in finding.advice) == ("small_heads", True)
    (finding,) = checked(squares, walkers(step_px=6), max_side=128)
    assert (finding.kind, "Raise `max_side` to" in finding.advice) == ("small_heads", True)


def test_a_view_that_the_model_doubts_is_named_unless_the_cause_is_known(model):
    doubting = square_finder(model, score=0.7)
    (finding,) = checked(doubting, walkers(step_px=6), threshold=0.5)
    assert (finding.kind, "unsure of 100%" in finding.problem) == ("unsure", True)
    assert checked(doubting, walkers(step_px=6)[:20], threshold=0.5) == []
    small = walkers(step_px=6, head_px=6)
    assert kinds(checked(doubting, small, threshold=0.5)) == ["small_heads"]


def test_too_few_frames_are_put_down_to_the_setting_the_camera_or_the_machine(squares):
    pictures = walkers(step_px=40, rounds=6)
    watch, settings, _ = watched(squares, pictures, rate=2, fps=2)
    for overloaded, advice in ((False, "Raise `fps` to 5"), (True, "overloaded")):
        (finding,) = findings(watch.seen(settings), settings, squares, overloaded=overloaded)
        assert (finding.kind, advice in finding.advice) == ("few_frames", True)
    assert "camera itself" in checked(squares, pictures, rate=2)[0].advice
    assert checked(squares, walkers(), rate=1) == []


def test_darkness_is_judged_inside_the_crop(squares):
    half_lit = np.where(np.arange(320)[:, None] < 160, scene(), scene() // 4).astype(np.uint8)
    assert checked(squares, [half_lit] * 2) == []
    assert kinds(checked(squares, [half_lit] * 2, crop=[0.55, 0, 1, 1])) == ["dark"]


@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_picture_is_named_with_the_turn_that_mends_it(squares, quarters):
    pictures = [np.rot90(scene((x, 100), bodies=True), quarters) for x in [70, 150, 230] * 3]
    found = checked(squares, pictures, rate=0.5)
    assert kinds(found) == ["sideways"][:quarters]
    assert all(f"`rotate` to {90 * quarters} " in finding.advice for finding in found)
    assert checked(squares, pictures, rate=0.5, rotate=90 * quarters) == []


@pytest.mark.parametrize(("turned_score", "named"), [(0.3, ["sideways"]), (0.9, [])])
def test_heads_without_bodies_are_turned_only_if_that_finds_more(squares, turned_score, named):
    class Choosy:
        """It is surest of heads in the top of the picture, where they are when it is upright."""

        encode = squares.backend.encode

        def locate(self, clip, size, threshold):
            peaks = squares.backend.locate(clip, size, threshold)
            return replace(peaks, score=np.where(peaks.xy[:, 1] < 0.3 * size[1], 1, turned_score))

    choosy, upright = replace(squares, backend=Choosy()), [scene((x, 40)) for x in [130, 190] * 5]
    assert checked(choosy, upright, rate=0.5) == []
    found = checked(choosy, map(np.rot90, upright), rate=0.5)
    assert kinds(found) == named
    assert all("`rotate` to 90 " in finding.advice for finding in found)


def test_real_people_on_their_side_are_named(model):
    frames = [
        cv2.transpose(each[100:400, 200:700])[::-1] for each in media.sample_frames(170)[::20]
    ]
    (finding,) = checked(model, frames, rate=0.5)
    assert "`rotate` to 90 " in finding.advice


def test_a_head_is_named_after_hours_in_one_place_unless_it_shifts_or_is_masked(squares):
    watch, settings, first = watched(squares, [scene((280, 200), (100, 100))])
    sway = np.random.default_rng(0)

    def after(first_s, last_s):
        for pts_s in range(first_s, last_s, 20):
            # The one at (100, 100) sits at a desk.
            xy = first.detections.xy + sway.normal(0, [[8], [0.5]], (2, 2))
            found = replace(first.detections, xy=xy, track=np.array([1, 2]))
            # The poster's is counted only now and then.
            found = replace(found, counted=np.array([True, pts_s % 60 == 0]))
            watch.note(replace(first, source=replace(first.source, pts_s=pts_s), detections=found))
        return findings(watch.seen(settings), settings, squares)

    assert after(20, 7000) == []
    (finding,) = after(7000, 7400)
    assert (finding.kind, "bottom right" in finding.problem) == ("still_head", True)
    masked = offline.read_settings(PLAIN | {"masks": [{"id": "poster", "points": finding.mask}]})
    assert findings(watch.seen(masked), masked, squares) == []


def test_memory_stays_flat_in_an_endless_crowd(squares):
    crowd = [(x, y) for x in range(10, 320, 20) for y in range(10, 240, 20)]
    watch, settings, first = watched(squares, [scene(*crowd, head_px=10)])
    for frame in range(300):
        found = replace(first.detections, track=np.arange(len(crowd)) + 1 + 1000 * frame)
        watch.note(replace(first, source=replace(first.source, pts_s=frame / 5), detections=found))
    assert 500_000 < len(watch.seen(settings).sightings) < 1_000_000


def test_pets_has_no_fault_with_a_line_across_the_road(shared_data, model):
    settings = offline.read_settings(placement.SCENES["well_placed"][1])
    watch = Watch()
    for analysed in placement.analysed_scene("well_placed", shared_data, model, seconds=40):
        watch.note(analysed)
    assert len(watch.seen(settings).walks) >= 6
    assert findings(watch.seen(settings), settings, model) == []
