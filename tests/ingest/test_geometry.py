"""However a picture is stored, heads are where the viewer sees them."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import headcount
from headcount.ingest.frames import Decoded, Display, FrameShaper
from headcount.ingest.recordings import open_recording
from headcount.settings.camera import AnalysisSettings, SourceSettings
from tests.rig import media


@pytest.fixture(scope="module")
def picture():
    return media.sample_frames(1)[0]


@pytest.fixture(scope="module")
def strongest(picture, tmp_path_factory):
    """The two surest heads of the plain picture."""
    (result,) = headcount.analyze(
        media.write_image(tmp_path_factory.mktemp("plain") / "a.png", picture)
    )
    assert result["count"] >= 2
    return points(result)[:2]


def points(result):
    return np.reshape([(head["x"], head["y"]) for head in result["heads"]], (-1, 2))


def assert_finds(result, wanted, size=(768, 576)):
    assert (result["width"], result["height"]) == size
    assert cdist(wanted, points(result)).min(1).max() < 4


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_rotation_tag_is_obeyed(tmp_path, picture, strongest, quarter_turns):
    path = media.write_video(
        tmp_path / "turned.mp4",
        [np.rot90(picture, -quarter_turns)],
        prepare=lambda stream: stream.set_display_rotation(90 * quarter_turns),
    )
    assert_finds(next(headcount.analyze(path)), strongest)


@pytest.mark.parametrize(
    ("rotate", "aspect"), [(90, None), (180, None), (270, None), (0, "4:3"), (90, "4:3")]
)
def test_rotate_and_aspect_put_a_picture_right(tmp_path, picture, strongest, rotate, aspect):
    stored = cv2.resize(picture, (384, 576), interpolation=cv2.INTER_AREA) if aspect else picture
    path = media.write_image(tmp_path / "stored.png", np.rot90(stored, rotate // 90))
    config = tmp_path / "camera.yaml"
    config.write_text(f"rotate: {rotate}\naspect: {aspect or ''}")
    assert_finds(next(headcount.analyze(path, config=config)), strongest)


steps = st.sampled_from([1, -1])


@given(st.booleans(), steps, steps, st.sampled_from([0, 90, 180, 270]))
def test_rotate_turns_the_picture_as_its_tags_show_it(transposed, x_step, y_step, rotate):
    pixels = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
    display = Display(*((4, 6) if transposed else (6, 4)), transposed, x_step, y_step)
    tagged = Decoded(av.VideoFrame.from_ndarray(pixels, "rgb24"), display, 0)
    frame = FrameShaper(AnalysisSettings(rotate=rotate)).shape(tagged)
    turned = np.rot90(tagged.render(), -rotate // 90)
    assert np.array_equal(frame.picture, turned)
    assert np.array_equal(frame.source.render(), turned)


@pytest.mark.parametrize(
    ("stored", "aspect", "shown"),
    [
        ((960, 1080), "16:9", (1920, 1080)),
        ((1920, 540), "16:9", (1920, 1080)),
        ((6000, 8000), "4:1", (16000, 4000)),
    ],
)
def test_aspect_grows_the_short_side_up_to_the_pixel_limit(stored, aspect, shown):
    assert Display(*stored).adjusted(AnalysisSettings(aspect=aspect)).size == shown


def test_pixels_that_are_not_square_are_stretched(tmp_path, picture, strongest):
    def narrow_pixels(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(1, 2)

    path = media.write_video(
        tmp_path / "wide.mp4", [cv2.resize(picture, (1536, 576))], prepare=narrow_pixels
    )
    assert_finds(next(headcount.analyze(path)), strongest)


def test_an_odd_size_in_10_bits_is_read(tmp_path, picture, strongest):
    path = media.write_video(
        tmp_path / "odd.mkv", [picture[:571, :763]], codec="ffv1", pix_fmt="yuv420p10le"
    )
    assert_finds(next(headcount.analyze(path)), strongest, (763, 571))


def test_a_change_of_size_keeps_the_tracks_and_leaves_zones_in_place(tmp_path, picture, strongest):
    halves = [
        media.write_video(
            tmp_path / f"{scale}.h264", [cv2.resize(picture, None, fx=scale, fy=scale)] * 15
        )
        for scale in (1, 1.5)
    ]
    (tmp_path / "both.h264").write_bytes(b"".join(half.read_bytes() for half in halves))
    x, y = strongest[0] / (768, 576)
    corners = [
        [x - 0.02, y - 0.02],
        [x + 0.02, y - 0.02],
        [x + 0.02, y + 0.02],
        [x - 0.02, y + 0.02],
    ]
    config = tmp_path / "camera.yaml"
    config.write_text(f"zones: [{{id: spot, points: {np.array(corners).tolist()}}}]")

    results = list(headcount.analyze(tmp_path / "both.h264", config=config))
    assert [each["zones"]["spot"]["count"] for each in results] == [1] * 6
    assert_finds(results[2], strongest)
    assert_finds(results[3], strongest * 1.5, (1152, 864))
    before, after = ({head["track"] for head in each["heads"]} - {None} for each in results[2:4])
    assert before == after != set()
    assert results[-1]["zones"]["spot"]["in"] == 1


def test_scaled_and_cropped_views_report_source_pixels(tmp_path, picture, strongest):
    path = media.write_image(tmp_path / "large.png", cv2.resize(picture, None, fx=2, fy=2))
    assert_finds(next(headcount.analyze(path, max_side=768)), strongest * 2, (1536, 1152))

    x, y = strongest[0] / (768, 576)
    config = tmp_path / "camera.yaml"
    crop = np.clip([x - 0.1, y - 0.1, x + 0.15, y + 0.15], 0, 1)
    config.write_text(f"max_side: 192\ncrop: {crop.tolist()}")
    result = next(headcount.analyze(path, config=config))
    assert_finds(result, strongest[:1] * 2, (1536, 1152))
    assert (abs(points(result) / (1536, 1152) - (x, y)) <= 0.151).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_its_exif_tag_says(tmp_path, picture, orientation):
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    path = tmp_path / "photo.jpg"
    path.write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    with open_recording(str(path), SourceSettings(), 5, pytest.fail) as recording:
        shown = next(recording.frames).render()
    assert np.abs(shown.astype(int) - cv2.imread(str(path))[..., ::-1]).mean() < 3


edges = st.lists(st.floats(0, 1), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.integers(1, 900), st.integers(1, 900), st.integers(64, 500), edges, edges)
def test_the_networks_view_covers_the_crop_within_max_side(width, height, max_side, xs, ys):
    settings = AnalysisSettings(max_side=max_side, crop=(xs[0], ys[0], xs[1], ys[1]))
    stored = av.VideoFrame(width, height, "rgb24")
    frame = FrameShaper(settings).shape(Decoded(stored, Display(width, height), 0))
    size = np.array(frame.picture.shape[1::-1])
    assert 1 <= size.min() <= size.max() <= max_side + 1
    seen = np.array([frame.origin, frame.origin + size * frame.scale])
    assert (
        abs(seen - np.transpose([xs, ys]) * (width, height)) <= 1.5 * np.array(frame.scale)
    ).all()


@pytest.mark.parametrize(
    ("size", "max_side", "seen"),
    [
        ((1920, 1080), None, (1280, 720)),
        ((2560, 1920), None, (1280, 960)),
        ((3840, 1080), None, (2560, 720)),
        ((1080, 3840), None, (720, 2560)),
        ((12800, 900), None, (5120, 360)),
        ((3840, 1080), 1280, (1280, 360)),
    ],
)
def test_a_wide_picture_keeps_its_heads_size_unless_max_side_is_given(size, max_side, seen):
    assert np.multiply(size, AnalysisSettings(max_side=max_side).seen_scale(size)) == pytest.approx(
        seen
    )
