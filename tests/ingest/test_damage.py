import av
import numpy as np
import pytest

from headcount.ingest.corruption import CorruptionDetector
from headcount.ingest.decoding import VideoTrack
from headcount.ingest.opening import open_url
from headcount.settings.camera import SourceSettings
from tests.rig import media
from tests.rig.scripted import FPS, ScriptedCamera, encode
from tests.rig.stream_faults import DAMAGE


def noise_below(picture, seed):
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 16, 3), np.uint8)
    return np.vstack([picture[:96], blocks.repeat(16, 0).repeat(16, 1)])


@pytest.mark.parametrize(
    ("scene", "garbled"),
    [
        (lambda a, b, c: (a, b, noise_below(c, 0)), True),
        (lambda a, b, c: (a, b, c), False),
        (lambda a, b, c: (a // 4, b // 4, c), False),
        (lambda a, b, c: (noise_below(a, 0), noise_below(b, 1), noise_below(c, 2)), False),
    ],
    ids=["wrong bytes", "walkers", "the light comes on", "a crush"],
)
def test_only_a_sudden_change_below_an_unchanged_top_is_garbled(scene, garbled):
    pictures = scene(*media.sample_at_25_fps(1, (256, 192))[::10])
    *before, key = (av.VideoFrame.from_ndarray(picture, "rgb24") for picture in pictures)
    corruption = CorruptionDetector()
    for picture in before:
        corruption.note_sound(picture)
    assert corruption.is_garbled(key) == garbled


def test_a_camera_with_no_i_frames_recovers_from_a_loss():
    clip = encode(media.sample_at_25_fps(2, (256, 192)), "h264", FPS, ":intra-refresh=1")
    with (
        ScriptedCamera(clip.edited(15, DAMAGE["lost"]), seconds=2) as camera,
        open_url(camera.url, SourceSettings()) as container,
    ):
        track = VideoTrack(container)
        sound = len(list(track.frames(live=True)))
    assert track.damaged
    assert sound > FPS
