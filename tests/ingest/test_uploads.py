"""The child process that decodes uploads."""

import os
import signal
from contextlib import closing

import numpy as np
import pytest

from headcount import HeadcountError
from headcount.ingest.frames import TooLargeError
from headcount.ingest.uploads import DecodingLimits, UploadDecoder
from tests.rig import media

pytestmark = pytest.mark.slow


def decode(decoder, path, on_frame=lambda: None):
    with path.open("rb") as file, decoder.frames(file, pytest.fail) as frames:
        return len([on_frame() for _ in frames])


def test_a_crash_fails_that_upload_alone(small_clip):
    def crash():
        os.kill(decoder._child.process.pid, signal.SIGSEGV)

    with closing(UploadDecoder(DecodingLimits())) as decoder:
        with pytest.raises(HeadcountError, match="the decoder crashed"):
            decode(decoder, small_clip, crash)
        assert decode(decoder, small_clip) == 20


def test_decoding_stops_at_the_time_limit(sample_clip):
    with (
        closing(UploadDecoder(DecodingLimits(time_s=0.01))) as decoder,
        pytest.raises(TooLargeError, match=r"takes over the limit of 0\.01 s"),
    ):
        decode(decoder, sample_clip)


def test_decoding_stops_at_the_memory_limit(small_clip, tmp_path):
    # It takes 384 MB once decoded.
    vast = media.write_image(tmp_path / "vast.png", np.zeros((8000, 8000, 3), np.uint16))
    with closing(UploadDecoder(DecodingLimits(memory_mb=400))) as decoder:
        with pytest.raises(TooLargeError, match="more memory than is allowed"):
            decode(decoder, vast)
        assert decode(decoder, small_clip) == 20
