"""Pictures as phones and screenshot tools save them."""

import gc
import zlib

import cv2
import pytest

import headcount
from tests.rig import media

PNG_HEADER_BYTES = 33


@pytest.fixture(scope="module")
def picture():
    return media.sample_frames(1)[0]


def heads_of(path):
    (result,) = headcount.analyze(path)
    gc.collect()
    return result["width"], result["height"], result["heads"]


def test_a_colour_profile_changes_nothing(tmp_path, picture):
    plain = media.write_image(tmp_path / "plain.png", picture)
    content = plain.read_bytes()
    profile = media.png_chunk(b"iCCP", b"Display P3\0\0" + zlib.compress(bytes(500)))
    tagged = tmp_path / "tagged.png"
    tagged.write_bytes(content[:PNG_HEADER_BYTES] + profile + content[PNG_HEADER_BYTES:])
    assert heads_of(tagged) == heads_of(plain)
    assert heads_of(tagged)[2]


def test_a_screenshot_with_a_profile_is_like_its_bare_pixels(shared_data, tmp_path):
    tagged = shared_data / "formats" / "colour-profile.png"
    plain = media.write_image(tmp_path / "plain.png", cv2.imread(str(tagged))[..., ::-1])
    assert heads_of(tagged) == heads_of(plain)
    assert heads_of(tagged)[:2] == (320, 224)
