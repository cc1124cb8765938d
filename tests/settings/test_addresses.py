import random
import string
import uuid
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from headcount.settings.addresses import displayed, has_ambiguous_login, with_credentials
from headcount.settings.camera import NetworkCamera
from headcount.settings.hidden_parts import stands_for

punctuated = st.text("@#?/%+: &=[]aé1", min_size=1)


@given(punctuated)
def test_a_password_is_encoded_exactly_once(password):
    from_field = with_credentials("rtsp://cam:554/a?b=c", "admin", password)
    from_url = with_credentials(
        f"rtsp://admin:{quote(password, safe='')}@cam:554/a?b=c", None, None
    )
    assert from_field == from_url
    parts = urlsplit(from_field)
    assert (unquote(parts.password), parts.hostname, parts.path, parts.query) == (
        password,
        "cam",
        "/a",
        "b=c",
    )


@pytest.mark.parametrize("typed", ["p@ss", "a b", "[x]", "100%", "a+b:c", "p@ss#1", "#@", "12#a"])
def test_an_unencoded_password_works_where_it_is_unambiguous(typed):
    url = with_credentials(f"RTSP://admin:{typed}@cam/live", None, None)
    assert url == f"rtsp://admin:{quote(typed, safe='')}@cam/live"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:pw@cam:554/Streaming/Channels/101", "rtsp://cam:554/Streaming/Channels/101"),
        (
            "rtsp://cam/realmonitor?channel=1&subtype=0",
            "rtsp://cam/realmonitor?channel=1&subtype=0",
        ),
        ("http://cam/video.cgi?user=a&pwd=b", "http://cam/video.cgi?***"),
        ("rtsp://cam/h264/user=a_password=b.sdp", "rtsp://cam/h264/***"),
        ("rtsps://[::1]:7441/aB3dE5fG7hJ9kL1m?enableSrtp", "rtsps://[::1]:7441/***"),
    ],
)
def test_what_is_shown_of_a_url(url, shown):
    assert displayed(url) == shown


@given(st.text("@#?/%:1", max_size=4), st.text("@#?/%:1", max_size=4))
def test_a_raw_password_is_refused_or_hidden(before, after):
    try:
        said = displayed(
            NetworkCamera(id="a", url=f"rtsp://admin:{before}hunter{after}@cam/live").url
        )
    except ValidationError as error:
        said = str(error)
    assert "hunter" not in said


def test_a_login_that_ffmpeg_would_cut_is_refused():
    with pytest.raises(ValidationError, match="must fit 127"):
        NetworkCamera(id="a", url="rtsp://cam/live", username="admin", password="#" * 50)


@pytest.mark.parametrize(
    "path",
    [
        "h264Preview_01_main",
        "front-door-camera-1",
        "entrance_left_substream.sdp",
        "live/NorthEntranceCam2/index.m3u8",
        "warehouse-b-1080p-h265",
        "passage/underpass",
        "Front%20door",
        "axis-media/media.amp?videocodec=h264&resolution=640x480",
        "Streaming/Channels/101?transportmode=unicast&profile=Profile_1",
        "channel=1_stream=0.sdp",
        "live/trackID=1",
    ],
)
def test_an_ordinary_path_is_shown(path):
    assert displayed(f"rtsp://admin:pw@cam/{path}") == f"rtsp://cam/{path}"


@pytest.mark.parametrize(
    "path", ["mysecret/a", "bypassword", "p%61ss/a", "admin:1234", "a?stream=aB3dE5fG", "a?u=me"]
)
def test_a_part_that_may_be_secret_is_hidden(path):
    assert displayed(f"rtsp://cam/{path}") in ("rtsp://cam/***", "rtsp://cam/a?***")


def test_no_random_key_is_shown():
    rng, base36 = random.Random(0), string.ascii_lowercase + string.digits

    def key(letters, length):
        return "".join(rng.choices(letters, k=length))

    for _ in range(2000):
        for secret in (
            key(string.ascii_letters + string.digits, 16),
            key(string.ascii_letters + string.digits + "-_", 22),
            key(base36, 16),
            key(string.ascii_lowercase, 16),
            key(string.digits, 16),
            f"live_{key(string.digits, 8)}_{key(base36, 12)}",
            f"front-door-{key('0123456789abcdef', 16)}",
            str(uuid.UUID(int=rng.getrandbits(128))),
            "-".join(key(base36, 4) for _ in range(5)),
        ):
            assert displayed(f"rtmp://cam/live/{secret}.flv") == "rtmp://cam/live/***", secret


@given(st.text("@#?/:1a", min_size=1, max_size=6))
def test_a_raw_password_is_read_whole_or_refused(password):
    url = f"rtsp://admin:{password}@cam/live"
    try:
        is_refused = has_ambiguous_login(NetworkCamera(id="a", url=url).url)
    except ValidationError:
        is_refused = True
    assert is_refused <= bool({"/", "?"} & {*password})
    if not is_refused:
        assert with_credentials(url, None, None) == url.replace(
            f":{password}@cam", f":{quote(password, safe='')}@cam"
        )


def test_an_address_that_was_masked_more_than_now_still_stands_for_the_stored_one():
    stored = "RTSP://me:pw@cam/h264Preview_01_main"
    assert stands_for("rtsp://cam/***", stored)
    assert not stands_for("rtsp://other/***", stored)
