import itertools
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.inference.backend import HostBackend
from headcount.inference.economy.changes import CELL_PX, blocks_of, changed_parts
from headcount.inference.economy.views import WHOLE_EVERY_S, view_of
from headcount.inference.economy.zoom import FULL_SIZE_EVERY_S
from headcount.ingest.frames import Decoded, Display, Frame
from headcount.pipeline import Pipeline
from headcount.settings.camera import AnalysisSettings
from tests.rig import media
from tests.rig.people import heads_at

GREY = np.full((192, 256, 3), 100, np.uint8)
NOBODY = heads_at([])


def parts_of(*pictures):
    view, parts = None, []
    for index, picture in enumerate(pictures):
        view = view_of(picture, index / 5, 1.0, view, NOBODY)
        parts.append(view.parts)
    return parts


def test_noise_is_no_change_but_everything_is_refreshed_in_time():
    noise = np.random.default_rng(0).normal(100, 12, (52, *GREY.shape)).astype(np.uint8)
    parts = parts_of(*noise)
    assert [index / 5 for index, each in enumerate(parts) if each is None] == [0, 5, 10]
    assert sum(map(bool, parts)) <= 2


@given(st.integers(0, 10_000))
def test_every_faint_small_head_lies_in_a_part(seed):
    corners = np.random.default_rng(seed).integers(0, (186, 250), (3, 2))
    picture, covered = GREY.copy(), np.zeros(GREY.shape[:2], bool)
    for top, left in corners:
        picture[top : top + 6, left : left + 6] = 125
    for part in parts_of(GREY, picture)[1]:
        covered[part.slices(CELL_PX)] = True
    assert covered[picture[..., 0] != 100].all()
    assert covered.mean() < 0.5


def test_a_slow_change_adds_up():
    pictures = [GREY.copy() for _ in range(6)]
    for step, picture in enumerate(pictures):
        picture[64:80, 64:80] += 5 * step
    assert [bool(parts) for parts in parts_of(*pictures)] == [0, 0, 0, 1, 0, 0]


def test_no_part_ends_in_a_head():
    changed = GREY.copy()
    changed[100:104, 100:104] = 0
    (part,) = changed_parts(blocks_of(GREY), blocks_of(changed), heads_at([(130, 100)], size=40))
    assert part.right * CELL_PX >= 150


def test_a_camera_that_moves_is_computed_whole(street):
    assert parts_of(street, street, np.roll(street, 6, 1))[1:] == [[], None]


@pytest.fixture(scope="module")
def street():
    return media.sample_frames(61)[60][128:320, 336:688]


class Measured:
    """Notes the size of each picture that is encoded."""

    def __init__(self, runner):
        self._runner, self.maps, self.sizes = runner, runner.maps, []

    def encode(self, picture):
        self.sizes.append(picture.shape[:2])
        return self._runner.encode(picture)


def watch(model, pictures, fps=5, **settings):
    """Give each picture's result, and how many pixels were encoded for each of theirs."""
    runner, results = Measured(model.backend.runner), []
    model = replace(model, backend=HostBackend(runner))
    pipeline = Pipeline("cam", model, AnalysisSettings(reid=False, **settings))
    for index, picture in enumerate(pictures):
        source = Decoded(av.VideoFrame(2, 2), Display(*picture.shape[1::-1]), index / fps)
        results += pipeline.push(Frame(source, picture, (0, 0), (1, 1)))
    results = [each.result for each in results + pipeline.flush()]
    return results, np.prod(runner.sizes, 1).sum() / picture[..., 0].size / len(results)


def test_people_who_stand_still_for_ten_minutes_keep_their_tracks(model, street):
    results, share = watch(model, itertools.repeat(street, 600), fps=1)
    (people,) = {result["count"] for result in results}
    tracks = {head["track"] for result in results[5:] for head in result["heads"]}
    assert len(tracks - {None}) == people >= 5
    assert share == pytest.approx(1 / WHOLE_EVERY_S, abs=0.01)


def test_without_economy_every_pixel_is_encoded(model, street):
    assert watch(model, [street] * 5, economy=False)[1] == 1


def test_parts_find_the_heads_that_whole_pictures_do(model):
    frames = media.sample_frames(20)
    (parts, share), (whole, _) = (watch(model, frames, economy=each) for each in (True, False))
    assert share < 0.6
    places = [
        [np.array([(head["x"], head["y"]) for head in result["heads"]]) for result in results]
        for results in (parts, whole)
    ]
    apart = [np.linalg.norm(a[:, None] - b, axis=2) for a, b in zip(*places, strict=True)]
    for axis in (0, 1):
        assert np.mean(np.concatenate([each.min(axis) for each in apart]) < 4) > 0.9


@pytest.fixture(scope="module")
def walker():
    return media.sample_frames(1)[0][210:320, 240:296]


def on_paving(shape, *people):
    """Each person is a picture and its left edge."""
    picture = np.full((*shape, 3), 150, np.uint8)
    for person, left in people:
        shown = person[: shape[0] - 32, max(-left, 0) :]
        picture[32 : 32 + len(shown), max(left, 0) :][:, : shown.shape[1]] = shown
    return picture


def test_someone_who_creeps_in_is_counted_where_they_are(model, walker):
    results, _ = watch(model, [on_paving((192, 320), (walker, left)) for left in range(-56, 40)])
    (last,) = results[-1]["heads"]
    (alone,) = watch(model, [on_paving((192, 320), (walker, 39))])[0][0]["heads"]
    assert results[0]["count"] == 0
    assert last["x"] == pytest.approx(alone["x"], abs=2)
    assert all(result["count"] == 1 for result in results[-35:])


def test_people_are_counted_as_soon_as_the_lights_go_on(model, street):
    counts = [each["count"] for each in watch(model, [street * 0] * 5 + [street] * 3)[0]]
    assert counts[:4] == [0] * 4
    assert counts[5] >= 5


class Discs:
    """Stands in for the networks. Each white disc is a head, unless it is under 6 px wide."""

    def encode(self, picture):
        return [picture[None, None, :, :, 0].astype(np.float32)]

    def maps(self, clip, part=False):
        white = (clip[1][0][0, 0] > 200).astype(np.uint8)
        maps = np.zeros((6, *np.floor_divide(white.shape, 2)), np.float32)
        maps[[0, 5]] = -9
        _, _, boxes, centres = cv2.connectedComponentsWithStats(white)
        for width, (x, y) in zip(boxes[1:, 2], centres[1:].astype(int) // 2, strict=True):
            maps[[0, 3], y, x] = 9 if width >= 6 else -9, np.log(width / 16)
        return maps


def test_a_small_head_is_found_in_a_scene_of_large_ones(model):
    def scene(step):
        picture = np.zeros((720, 1280, 3), np.uint8)
        cv2.circle(picture, (100 + 5 * step, 300), 60, (255, 255, 255), -1)
        if step >= 20:
            cv2.circle(picture, (1000, 300), 6, (255, 255, 255), -1)
        return picture

    runner = Measured(Discs())
    results, _ = watch(replace(model, backend=HostBackend(runner)), map(scene, range(60)))
    counts, found = [result["count"] for result in results], 20 + round(5 * FULL_SIZE_EVERY_S)
    assert (180 + 12, 320) in runner.sizes
    assert counts[:21] == [1] * 21
    assert set(counts[found:]) == {2}
    large = [max(result["heads"], key=lambda head: head["size"]) for result in results]
    assert [head["x"] for head in large] == pytest.approx(range(100, 400, 5), abs=8)
    assert {head["track"] for head in large[3:]} == {1}
