"""The child process that decodes uploads, within limits on their length, time and memory.

It gets open files over the socket that is its standard input. For each, it sends warnings and
frames, and then an end, which may hold an error.
"""

import json
import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any, BinaryIO

import av

from headcount.ingest.decoding import VideoTrack
from headcount.ingest.frames import Decoded, FrameShaper, TooLargeError
from headcount.ingest.opening import open_file
from headcount.ingest.recordings import OUT_OF_MEMORY, Warn, file_frames
from headcount.ingest.sampling import Sampler, without_strays
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

_MAX_CLIP_S = 30
_MAX_CLIP_FRAMES = 60 * _MAX_CLIP_S
# What 30 s of 4K at 30 FPS has.
_MAX_CLIP_PIXELS = 3840 * 2160 * 30 * _MAX_CLIP_S
_TOO_LONG = (
    f"the clip is over the length limit of {_MAX_CLIP_S} s, {_MAX_CLIP_FRAMES} frames or "
    f"{_MAX_CLIP_PIXELS / 1e9:.1f} billion pixels in all; use `headcount analyze`"
)


def main(time_s: float, memory_mb: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Other systems do not enforce it, and macOS refuses it.
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, memory_mb << 20))
    with Connection(sys.stdin.fileno()) as link, suppress(EOFError, ConnectionError):
        while True:
            with os.fdopen(recv_handle(link), "rb") as file:
                # The signal ends the process, also in the middle of a decoder's loop.
                signal.setitimer(signal.ITIMER_PROF, time_s)
                _answer(file, link)


def _answer(file: BinaryIO, link: "Connection[Any, Any]") -> None:
    def send(**message: object) -> None:
        link.send_bytes(json.dumps(message).encode())

    settings = AnalysisSettings()
    sampler, shaper = Sampler(settings.fps), FrameShaper(settings)
    try:
        _check_length(file)
        for decoded in _within_limits(file, lambda warning: send(warning=warning)):
            if sampler.keep(decoded.pts_s):
                picture, size = shaper.shape(decoded).picture, decoded.display.size
                pixels, position = picture.tobytes(), decoded.source_frame
                send(shape=picture.shape, size=size, pts_s=decoded.pts_s, position=position)
                link.send_bytes(pixels)
    except HeadcountError as error:
        send(end=str(error), too_large=isinstance(error, TooLargeError))
    except MemoryError:
        send(end=OUT_OF_MEMORY, too_large=True)
    except av.FFmpegError:
        send(end="its pictures are stored in a way that cannot be converted", too_large=False)
    else:
        send(end=None)


def _check_length(file: BinaryIO) -> None:
    """Count packets without decoding them, since a header may be absent or false."""
    with open_file(file) as container, suppress(av.FFmpegError):
        stream = VideoTrack(container).stream
        packets, first_s = (each for each in container.demux(stream) if each.size), None
        stamps_s = (float((each.pts or each.dts or 0) * each.time_base) for each in packets)
        for count, stamp_s in without_strays(enumerate(stamps_s, 1)):
            first_s = stamp_s if first_s is None else first_s
            _check_totals(
                (stamp_s or 0) - (first_s or 0), count, count * stream.width * stream.height
            )


def _check_totals(length_s: float, frames: int, pixels: int) -> None:
    if length_s > _MAX_CLIP_S or frames > _MAX_CLIP_FRAMES or pixels > _MAX_CLIP_PIXELS:
        raise TooLargeError(_TOO_LONG)


def _within_limits(file: BinaryIO, warn: Warn) -> Iterator[Decoded]:
    """Stop a clip whose pictures outgrow its header, or that has no timestamps."""
    with open_file(file) as container:
        track, pixels = VideoTrack(container), 0
        # The other cores are for the cameras.
        track.stream.codec_context.thread_count = 1
        for count, decoded in enumerate(file_frames(track, warn), 1):
            pixels += decoded.stored.width * decoded.stored.height
            _check_totals(decoded.pts_s, count, pixels)
            yield decoded


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
