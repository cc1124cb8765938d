from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from headcount.settings.addresses import displayed, with_credentials
from headcount.settings.camera import NetworkCamera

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


@pytest.mark.parametrize("typed", ["p@ss", "a b", "[x]", "100%", "a+b:c"])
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
