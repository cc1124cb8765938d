"""RTSP cameras with sound, and with logins that FFmpeg cannot answer."""

import itertools
import re
import struct

import pytest

from headcount.ingest.decoding import VideoTrack
from headcount.ingest.opening import open_url
from headcount.ingest.streams import NO_PICTURES, stream_frames
from headcount.settings.camera import SourceSettings
from headcount_models.errors import HeadcountError
from tests.rig import media
from tests.rig.scripted import FPS, ScriptedCamera, encode
from tests.rig.waiting import eventually
from tests.rig.web_camera import read_camera

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clip():
    return encode(media.sample_at_25_fps(1, (64, 48)), "h264", FPS)


class _WithLossySound:
    """A client's socket, on which a packet of sound follows each of video. Every fifth is lost."""

    def __init__(self, client):
        self._client, self._numbers = client, (n for n in itertools.count() if n % 5)

    def __getattr__(self, name):
        return getattr(self._client, name)

    def sendall(self, message):
        if message.startswith(b"$"):
            number = next(self._numbers)
            message += b"$\2" + struct.pack(">HBBHII", 172, 0x80, 0, number, number * 160, 2)
            message += bytes(160)
        self._client.sendall(message)


class CameraWithSound(ScriptedCamera):
    def _serve(self, client):
        super()._serve(_WithLossySound(client))

    def _description(self):
        return super()._description() + "m=audio 0 RTP/AVP 0\r\na=control:audio\r\n"


def test_lost_sound_costs_no_picture(clip):
    with (
        CameraWithSound(clip, seconds=1) as camera,
        open_url(camera.url, SourceSettings()) as container,
    ):
        track = VideoTrack(container)
        assert len(list(track.frames(live=True))) == FPS
    assert not track.damaged


class LockedCamera(ScriptedCamera):
    algorithms = ()

    def _reply(self, request):
        digest = 'WWW-Authenticate: Digest realm="camera", nonce="1234", algorithm={}'
        head = "RTSP/1.0 401 Unauthorized", re.search(r"CSeq: \d+", request)[0]
        return "\r\n".join([*head, *map(digest.format, self.algorithms), "", ""]).encode()


@pytest.mark.parametrize(
    ("algorithms", "cause"),
    [
        (["SHA-256"], "asks for a SHA-256 digest.*set the RTSP digest algorithm to MD5"),
        (["MD5", '"SHA-256"'], "asks for a SHA-256 digest"),
        (["SHA-256", "MD5"], "wrong username or password"),
    ],
)
def test_a_digest_that_cannot_be_answered_is_not_blamed_on_the_password(clip, algorithms, cause):
    with LockedCamera(clip) as camera:
        camera.algorithms = algorithms
        assert re.search(cause, read_camera(camera.url, username="viewer", password="secret"))


def test_a_stream_of_sound_alone_is_named(mediamtx, tmp_path):
    with mediamtx.publishing("sound", media.write_silence(tmp_path / "silence.mp4")) as url:
        assert read_camera(url) == "no video track"


class ReportingCamera(ScriptedCamera):
    """After half a second of video it sends only RTCP reports, until its client leaves."""

    def _serve(self, client):
        self._client = client
        super()._serve(client)

    def _play(self, send, left):
        super()._play(send, left)
        while not left.wait(0.05):
            self._client.sendall(b"$\1\0\x08\x80\xc9\0\1\0\0\0\1")


def test_a_server_that_sends_reports_and_no_video_is_left(clip, monkeypatch):
    monkeypatch.setattr("headcount.ingest.streams._NO_VIDEO_S", 1)
    with ReportingCamera(clip, seconds=0.5) as camera:
        with (
            open_url(camera.url, SourceSettings()) as container,
            pytest.raises(HeadcountError, match=NO_PICTURES),
        ):
            list(stream_frames(VideoTrack(container)))
        eventually(lambda: not camera.open)
        assert not camera.sessions
