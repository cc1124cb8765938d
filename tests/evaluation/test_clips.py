import numpy as np
import pytest

from headcount import HeadcountError
from headcount.evaluation.clips import clips
from headcount.evaluation.staging import training_sets
from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from tests.rig import media


def clip_positions(video, wanted):
    pictures = [LabelledPicture(video, Labels.of_points([]), frame=frame) for frame in wanted]
    return {wanted[i]: [each.source_frame for each in clip] for i, clip in clips(pictures)}


def test_a_labelled_frame_gets_the_neighbours_that_a_camera_would_give_it(small_clip):
    expected = {50: [45, 50, 55], 0: [0, 0, 5], 52: [47, 52, 57], 97: [92, 97, 99]}
    assert clip_positions(small_clip, list(expected)) == expected


def test_a_slow_video_gives_its_nearest_frames_but_none_across_a_pause(tmp_path):
    pictures = media.sample_at_25_fps(1, (64, 48))[:4]
    video = media.write_video(tmp_path / "a.mkv", pictures, times_s=[0, 0.5, 1, 9], fps=1000)
    assert clip_positions(video, [1, 2, 3]) == {1: [0, 1, 2], 2: [1, 2, 2], 3: [3, 3, 3]}


def test_a_frame_past_the_end_is_named(small_clip):
    with pytest.raises(
        HeadcountError, match=r"small\.mp4: frame 100 is labelled, but there are 100"
    ):
        clip_positions(small_clip, [100])


def test_training_sees_a_video_and_its_labels_at_the_cameras_scale(tmp_path):
    pictures = np.zeros((6, 192, 256, 3), np.uint8)
    for frame, picture in enumerate(pictures):
        picture[90:110, 30 * frame + 10 : 30 * frame + 30] = 255
    media.write_video(tmp_path / "site.mp4", pictures, fps=5)
    (tmp_path / "site.csv").write_text("".join(f"{n},{30 * n + 20},100\n" for n in range(6)))
    with training_sets([tmp_path / "site.csv"], 128) as (site,):
        assert (len(site.training), len(site.validation)) == (5, 1)
        third = site.training[2]
        assert third.labels.xy.tolist() == [[40, 50]]
        paths = third.neighbours[0], third.path, third.neighbours[1]
        columns = [np.flatnonzero(read_rgb(path)[50, :, 0] > 128).mean() + 0.5 for path in paths]
        assert columns == [25, 40, 55]


def test_a_published_set_validates_at_the_cameras_scale_and_trains_at_its_own(tmp_path):
    picture = np.zeros((192, 256, 3), np.uint8)
    media.write_voc(tmp_path, [(picture, [(20, 40, 60, 80)])] * 5)
    with training_sets([tmp_path], 128) as (published,):
        (held_out,), trained = published.validation, published.training[0]
        assert (read_rgb(trained.path).shape, trained.labels.size) == ((192, 256, 3), [40])
        assert (read_rgb(held_out.path).shape, held_out.labels.size) == ((96, 128, 3), [20])
        assert np.array_equal(2 * held_out.labels.xy, trained.labels.xy)
