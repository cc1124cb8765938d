"""Pictures as phones and screenshot tools save them."""

import gc

import cv2
import pytest

import headcount
from tests.rig import media


@pytest.fixture(scope="module")
def picture():
    return media.sample_frames(1)[0]


def heads_of(path):
    (result,) = headcount.analyze(path)
    gc.collect()
    return result["width"], result["height"], result["heads"]


def test_a_colour_profile_changes_nothing(tmp_path, picture):
    plain = media.write_image(tmp_path / "plain.png", picture)
    tagged = tmp_path / "tagged.png"
    tagged.write_bytes(media.with_profile(plain.read_bytes()))
    assert heads_of(tagged) == heads_of(plain)
    assert heads_of(tagged)[2]


def test_a_screenshot_with_a_profile_is_like_its_bare_pixels(shared_data, tmp_path):
    tagged = shared_data / "formats" / "colour-profile.png"
    plain = media.write_image(tmp_path / "plain.png", cv2.imread(str(tagged))[..., ::-1])
    assert heads_of(tagged) == heads_of(plain)
    assert heads_of(tagged)[:2] == (320, 224)


def test_a_tiled_heic_is_refused_by_name(shared_data):
    with pytest.raises(headcount.HeadcountError, match=r"tiled\.heic: a HEIC .* save it as JPEG"):
        heads_of(shared_data / "formats" / "tiled.heic")
