from pathlib import Path

import numpy as np
import pytest

from headcount import HeadcountError
from headcount.evaluation.runs import runs
from headcount_models.data.labels import LabelledPicture, Labels
from tests.rig import media

NOBODY = Labels.of_points([])


def of_video(video, wanted):
    pictures = [LabelledPicture(video, NOBODY, frame=frame) for frame in wanted]
    return [[(each.source_frame, index) for each, index in run] for run in runs(pictures)]


def test_a_labelled_frame_is_led_up_to_for_three_seconds(small_clip):
    (run,) = of_video(small_clip, [92, 3])
    assert run == [(3, 1), (8, None), *((at, None) for at in range(17, 92, 5)), (92, 0), (97, None)]


@pytest.mark.parametrize("seed", range(4))
def test_each_labelled_frame_is_scored_once_and_no_run_is_faster_than_a_camera(small_clip, seed):
    wanted = np.random.default_rng(seed).choice(100, 4**seed, replace=False).tolist()
    found = of_video(small_clip, wanted)
    scored = [(index, frame) for run in found for frame, index in run if index is not None]
    assert sorted(scored) == list(enumerate(wanted))
    assert all(np.diff([frame for frame, _ in run]).min() >= 5 for run in found)


def test_a_frame_past_the_end_is_named(small_clip):
    with pytest.raises(HeadcountError, match="frame 100 is labelled, but there are 100"):
        of_video(small_clip, [50, 100])


def test_pictures_that_follow_each_other_make_one_run_and_a_still_its_own(tmp_path):
    paths = [Path(tmp_path, f"{number}.png") for number in range(5)]
    for number, path in enumerate(paths):
        media.write_image(path, np.full((8, 8, 3), number, np.uint8))
    pictures = [LabelledPicture(paths[n], NOBODY, (paths[n - 1], paths[n + 1])) for n in (1, 2)]
    pictures.append(LabelledPicture(paths[4], NOBODY))
    found = [[(each.render()[0, 0, 0], index) for each, index in run] for run in runs(pictures)]
    assert found == [[(0, None), (1, 0), (2, 1), (3, None)], [(4, 2)]]
