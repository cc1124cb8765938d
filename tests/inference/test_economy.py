import itertools
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount import analyze
from headcount.inference.backend import HostBackend
from headcount.inference.economy.changes import CELL_PX, blocks_of, changed_cells
from headcount.inference.economy.plans import PASS_EVERY_S
from headcount.inference.economy.views import QUIET_REFRESH_S, REFRESH_S, view_of
from headcount.ingest.frames import Decoded, Display, Frame
from headcount.pipeline import Pipeline
from headcount.settings.camera import AnalysisSettings
from tests.rig import media

GREY = np.full((192, 256, 3), 100, np.uint8)


def cells_of(*pictures, head_px=10, **options):
    view, cells = None, []
    for index, picture in enumerate(pictures):
        view = view_of(picture, picture.shape[1::-1], index / 5, view, head_px, **options)
        cells.append(view.chosen)
    return np.array(cells)


def changed(picture, head_px=10):
    return changed_cells(blocks_of(GREY), blocks_of(picture), head_px)


@pytest.mark.parametrize("by_cell", [True, False])
def test_noise_is_no_change_but_everything_is_refreshed_in_time(by_cell):
    frames = round(5 * REFRESH_S)
    noise = np.random.default_rng(0).normal(100, 12, (1 + frames, *GREY.shape)).astype(np.uint8)
    cells = cells_of(*noise, by_cell=by_cell)[1:]
    assert cells.any(0).all()
    assert cells.sum(0).mean() < 1.1
    assert cells.mean((1, 2)).max() < 0.2 if by_cell else cells[-1].all()


@given(st.integers(0, 10_000))
def test_every_faint_small_head_lies_in_changed_cells(seed):
    picture = GREY.copy()
    for top, left in np.random.default_rng(seed).integers(0, (186, 250), (3, 2)):
        picture[top : top + 6, left : left + 6] = 125
    covered = changed(picture).repeat(CELL_PX, 0).repeat(CELL_PX, 1)
    assert covered[picture[..., 0] != 100].all()
    assert covered.mean() < 0.1


def test_cells_beside_a_change_are_refreshed_soon_and_the_others_in_a_minute():
    marked, view, times_s = GREY.copy(), None, {(4, 6): [], (10, 14): []}
    marked[68:76, 68:76] = 0
    for second in range(90):
        view = view_of(marked if second >= 20 else GREY, (256, 192), second, view, 10)
        for cell, times in times_s.items():
            times += [second] * int(view.chosen[cell])
    (_, _, near_s), (_, first_s, far_s) = times_s.values()
    assert (near_s, far_s - first_s) == (20 + REFRESH_S, QUIET_REFRESH_S)


def test_specks_and_flickering_colour_are_no_change_but_a_faint_head_among_them_is():
    rng, picture = np.random.default_rng(0), GREY.copy()
    for top, left in 4 * rng.integers(0, (48, 16), (150, 2)):
        picture[top : top + 4, left : left + 4] = 103
    picture[:64, 128:] = 104, 97, 104
    assert not changed(picture, head_px=40).any()
    picture[100:112, 200:212] = 104
    assert changed(picture, head_px=40)[6, 12]


@pytest.mark.parametrize(
    ("side_px", "vacant", "frame"), [(8, True, 5), (8, False, 1), (64, True, 1)]
)
def test_only_a_small_change_in_a_vacant_scene_waits_for_the_next_second(side_px, vacant, frame):
    marked = GREY.copy()
    marked[132 : 132 + side_px, 68 : 68 + side_px] = 0
    cells = cells_of(GREY, *[marked] * 7, vacant=vacant)
    assert np.flatnonzero(cells[:, 8, 4]).tolist() == [0, frame]


def test_a_slow_change_adds_up():
    pictures = [GREY.copy() for _ in range(6)]
    for step, picture in enumerate(pictures):
        picture[64:80, 64:80] += step
    assert cells_of(*pictures)[1:, 4, 4].tolist() == [0, 0, 1, 0, 0]


def test_a_change_reaches_further_among_larger_heads():
    picture = GREY.copy()
    picture[100:104, 100:104] = 0
    assert [changed(picture, head_px).sum() for head_px in (10, 20, 40, 400)] == [1, 9, 25, 25]


def test_a_camera_that_moves_is_computed_whole(street):
    _, still, moved = cells_of(street, street, np.roll(street, 6, 1))
    assert still.mean() < 0.05
    assert moved.all()


@pytest.fixture(scope="module")
def street():
    return media.sample_frames(61)[60][128:320, 336:688]


class Measured:
    """Notes the size of each picture that is encoded, and how many of its pixels are."""

    def __init__(self, runner):
        self._runner, self.maps, self.sizes, self.pixels = runner, runner.maps, [], 0

    def encode(self, picture, *cells):
        self.sizes.append(picture.shape[:2])
        self.pixels += cells[0].sum() * CELL_PX**2 if cells else picture[..., 0].size
        return self._runner.encode(picture, *cells)


def frames_of(pictures, fps=5):
    for index, picture in enumerate(pictures):
        source = Decoded(av.VideoFrame(2, 2), Display(*picture.shape[1::-1]), index / fps)
        yield Frame(source, picture, (0, 0), (1, 1))


def watch(model, pictures, fps=5, *, waits=True, **settings):
    """Give each picture's result, and how many pixels were encoded for each of theirs."""
    runners = [Measured(each) for each in vars(model.backend).values() if each]
    model, results = replace(model, backend=HostBackend(*runners), min_area_px=0), []
    pipeline = Pipeline("cam", model, AnalysisSettings(reid=False, **settings))
    for frame in frames_of(pictures, fps):
        results += pipeline.push(frame) + ([] if waits else pipeline.flush())
    results = [each.result for each in results + pipeline.flush()]
    pixels = sum(each.pixels for each in runners)
    return results, pixels / frame.picture[..., 0].size / len(results)


def test_people_who_stand_still_for_ten_minutes_keep_their_tracks(model, street):
    results, share = watch(model, itertools.repeat(street, 600), fps=1)
    (people,) = {result["count"] for result in results}
    tracks = {head["track"] for result in results[5:] for head in result["heads"]}
    assert len(tracks - {None}) == people >= 5
    assert share == pytest.approx(1 / QUIET_REFRESH_S, abs=0.005)


def test_frames_that_are_too_far_apart_for_a_clip_still_save(model, street):
    results, share = watch(model, [street] * 10, fps=0.5, waits=False)
    assert min(result["count"] for result in results) >= 5
    assert share < 0.35


def test_economy_can_be_switched_between_any_two_frames(model, street):
    pipeline, counts = Pipeline("cam", model, AnalysisSettings()), []
    for frame, economy in zip(frames_of([street] * 7), (1, 1, 0, 1, 0, 0, 1), strict=True):
        pipeline.configure(AnalysisSettings(economy=bool(economy)), None)
        counts += [each.result["count"] for each in pipeline.push(frame)]
    assert counts == pytest.approx([counts[0]] * 6, abs=1)
    assert counts[0] >= 5


def test_stills_are_the_same_with_and_without_economy(street, tmp_path):
    media.write_image(path := tmp_path / "street.png", street)
    for source, still in ((path, False), ([street, street], True)):
        on, off = (
            [each["heads"] for each in analyze(source, still=still, config={"economy": economy})]
            for economy in (True, False)
        )
        assert on == off
        assert len(on[0]) >= 5


def test_without_economy_every_pixel_is_encoded(model, street):
    assert watch(model, [street] * 5, economy=False)[1] == 1


def test_changed_cells_find_the_heads_that_whole_pictures_do(model):
    frames = media.sample_frames(20)
    (parts, share), (whole, _) = (watch(model, frames, economy=each) for each in (True, False))
    assert share < 0.3
    places = [
        [np.array([(head["x"], head["y"]) for head in result["heads"]]) for result in results]
        for results in (parts, whole)
    ]
    apart = [np.linalg.norm(a[:, None] - b, axis=2) for a, b in zip(*places, strict=True)]
    for axis in (0, 1):
        assert np.mean(np.concatenate([each.min(axis) for each in apart]) < 4) > 0.9


@pytest.mark.parametrize(("contrast", "level"), [(0.12, 150), (0.2, 200)])
def test_in_haze_economy_counts_what_whole_pictures_do(model, contrast, level):
    """The people vanish from one frame to the next, which leaves only the paving."""
    frames = [each[128:320, 336:688] for each in media.sample_frames(70)[56:]]
    # The median would keep two who stand about in dark clothes.
    frames += [np.percentile(media.sample_frames(140)[::10], 80, 0)[128:320, 336:688]] * 4
    hazy = [(level + contrast * (each - 128.0)).round().astype(np.uint8) for each in frames]
    parts, whole = (
        [result["count"] for result in watch(model, hazy, economy=each)[0]]
        for each in (True, False)
    )
    assert np.mean(whole[:12]) >= 5
    assert parts[-2:] == whole[-2:] == [0, 0]
    assert sum(parts) == pytest.approx(sum(whole), rel=0.08)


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

    def maps(self, clip):
        white = (clip[1][0][0, 0] > 200).astype(np.uint8)
        maps = np.zeros((6, *np.floor_divide(white.shape, 2)), np.float32)
        maps[[0, 5]] = -9
        _, _, boxes, centres = cv2.connectedComponentsWithStats(white)
        for width, (x, y) in zip(boxes[1:, 2], centres[1:].astype(int) // 2, strict=True):
            maps[[0, 3], y, x] = 9 if width >= 6 else -9, np.log(width / 16)
        return maps


@pytest.mark.parametrize("enters", [20, 45])
def test_a_small_head_is_found_in_a_scene_of_large_ones(model, enters):
    def scene(step):
        picture = np.zeros((720, 1280, 3), np.uint8)
        cv2.circle(picture, (100 + 5 * step, 300), 60, (255, 255, 255), -1)
        if step >= enters:
            cv2.circle(picture, (1000, 300), 6, (255, 255, 255), -1)
        return picture

    runner = Measured(Discs())
    results, _ = watch(replace(model, backend=HostBackend(runner)), map(scene, range(80)))
    counts, found = [result["count"] for result in results], enters + round(5 * PASS_EVERY_S)
    assert (180 + 12, 320) in runner.sizes
    assert counts[:enters] == [1] * enters
    assert set(counts[found:]) == {2}
    large = [max(result["heads"], key=lambda head: head["size"]) for result in results]
    assert [head["x"] for head in large] == pytest.approx(range(100, 500, 5), abs=8)
    assert {head["track"] for head in large[3:]} == {1}


def test_a_pass_at_full_size_takes_in_only_what_has_changed(model):
    def scene(step):
        picture = np.zeros((720, 1280, 3), np.uint8)
        return cv2.circle(picture, (100 + 5 * min(step, 50), 300), 60, (255, 255, 255), -1)

    runner = Measured(Discs())
    watch(replace(model, backend=HostBackend(runner)), map(scene, range(200)))
    first, part, whole = [size for size in runner.sizes[16:] if size != (180 + 12, 320)]
    assert first == whole == (720, 1280)
    assert 120 * 120 < np.prod(part) < 720 * 1280 / 2
