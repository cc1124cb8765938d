"""Reads a camera whose URL gives one picture for each request."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from headcount.ingest.decoding import VideoTrack
from headcount.ingest.downloads import Download, Downloads, await_packet
from headcount.ingest.frames import Decoded
from headcount.ingest.opening import open_file
from headcount.ingest.recordings import file_frames
from headcount.ingest.web import WebClient
from headcount.settings.camera import DEFAULT_FPS, CameraSettings
from headcount_models.errors import HeadcountError

_NAP_S = 0.25


def polled_if_single(
    frames: Iterator[Decoded],
    track: VideoTrack,
    settings: CameraSettings,
    on_packet: Callable[[bool], None],
    on_damage: Callable[[], None],
) -> Iterator[Decoded]:
    """Yield a stream's frames. If that was one picture over HTTP, go on asking for it at `fps`."""
    count, started_s = 0, time.monotonic()
    for decoded in frames:
        count += 1
        yield decoded
    is_picture = track.is_image or track.stream.codec_context.name == "mjpeg"
    if count == 1 and is_picture and settings.url.lower().startswith("http"):
        with closing(WebClient(settings.url, settings)) as client:
            ticks = _ticks(started_s, 1 / (settings.fps or DEFAULT_FPS), lambda: on_packet(True))
            yield from _polled(Downloads(client), settings.url, ticks, on_damage)


def _ticks(started_s: float, interval_s: float, on_nap: Callable[[], None]) -> Iterator[float]:
    """Yield the seconds since the start, when each is due. A slow reply delays those after it."""
    due_s = started_s
    while True:
        due_s = max(due_s + interval_s, time.monotonic())
        on_nap()
        while (wait_s := due_s - time.monotonic()) > 0:
            time.sleep(min(wait_s, _NAP_S))
            on_nap()
        yield due_s - started_s


def _polled(
    downloads: Downloads, url: str, ticks: Iterator[float], on_damage: Callable[[], None]
) -> Iterator[Decoded]:
    """A busy camera fails a request now and then, so only a second failure in a row is raised."""
    failed = False
    for pts_s in ticks:
        try:
            await_packet()
            with open_file(io.BytesIO(Download(downloads, url).whole())) as container:
                decoded = next(file_frames(VideoTrack(container), lambda _: None))
        except HeadcountError:
            if failed:
                raise
            failed = True
            on_damage()
            continue
        failed = False
        yield replace(decoded, pts_s=pts_s, source_frame=None, arrival_s=time.time())
