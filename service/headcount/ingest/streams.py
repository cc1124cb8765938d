"""Reads a stream, and gives up on one whose packets bring no pictures."""

import math
import time
from collections.abc import Callable, Iterator

import av

from headcount.ingest.causes import SILENCE_S, network_cause
from headcount.ingest.decoding import VideoTrack
from headcount.ingest.frames import Decoded
from headcount.ingest.skipping import PacketSkipper
from headcount.ingest.watchdog import watchdog
from headcount_models.errors import HeadcountError

# Cameras that save bandwidth send a key frame only every 20 s or more.
_KEY_FRAME_WAIT_S = 60.0
_NO_VIDEO_S = 2 * SILENCE_S
# In segments, a longer step from one frame to the next is a jump of the camera's clock.
_MAX_STEP_S = 10.0
NO_PICTURES = "timed out: the camera is connected but sends no video"


def stream_frames(
    track: VideoTrack,
    on_packet: Callable[[bool], None] = lambda is_video: None,
    *,
    live: bool = True,
    skipping: PacketSkipper | None = None,
) -> Iterator[Decoded]:
    """Yield a network source's pictures until it ends. A failure is raised with its cause."""
    last_packet = last_video = last_picture = time.monotonic()

    def check(is_video: bool) -> None:
        nonlocal last_packet, last_video
        on_packet(is_video)
        last_packet = time.monotonic()
        if is_video:
            last_video = last_packet
        if last_packet - last_video > _NO_VIDEO_S:
            raise HeadcountError(NO_PICTURES)
        if last_packet - last_picture > _KEY_FRAME_WAIT_S:
            raise HeadcountError("video arrives, but no key frame that can be decoded")

    frames = track.frames(live=live, max_step_s=_MAX_STEP_S, on_packet=check, skipping=skipping)
    try:
        with watchdog(track.container, lambda: last_video + _NO_VIDEO_S):
            for decoded in frames:
                # Whoever takes the picture may take their time.
                last_video = math.inf
                yield decoded
                last_packet = last_video = last_picture = time.monotonic()
    except av.FFmpegError as error:
        raise HeadcountError(network_cause(error, time.monotonic() - last_packet)) from None
    except TimeoutError:
        raise HeadcountError(NO_PICTURES) from None
    if time.monotonic() - last_packet >= SILENCE_S - 0.5:
        raise HeadcountError(NO_PICTURES)
