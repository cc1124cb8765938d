"""One camera's thread: connects, samples, and reconnects by itself."""

import logging
import math
import random
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from av.codec.hwaccel import HWAccel

from headcount.ingest.decoding import VideoTrack
from headcount.ingest.frames import Decoded
from headcount.ingest.nvdec import on_host
from headcount.ingest.opening import open_url
from headcount.ingest.polling import polled_if_single
from headcount.ingest.recordings import open_recording
from headcount.ingest.sampling import Sampler
from headcount.ingest.skipping import PacketSkipper
from headcount.ingest.streams import stream_frames
from headcount.settings.addresses import is_url
from headcount.settings.camera import DEFAULT_FPS, CameraSettings
from headcount.settings.hosts import ANY_HOST, AllowedHosts
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_FIRST_RETRY_S = 1.0
_LAST_RETRY_S = 10.0
_MAX_CATCH_UP_S = 0.5


class Listener(Protocol):
    """Hears from a reader, on the reader's thread."""

    def on_video(self) -> None:
        """A video packet came, whether or not it made a picture."""

    def on_frame(self, decoded: Decoded) -> None: ...

    def on_damage(self) -> None: ...

    def on_missed(self) -> None:
        """A frame that would have been kept was left out for lack of time."""

    def on_failure(self, cause: str) -> None: ...


def retry_delay_s(failures: int, rng: random.Random) -> float:
    """Double the wait with each failure in a row. Jitter keeps cameras from retrying in step."""
    return min(_FIRST_RETRY_S * 2.0 ** min(failures - 1, 10), _LAST_RETRY_S) * rng.uniform(0.5, 1)


class _StoppedError(Exception):
    pass


class CameraReader:
    """A local file or folder plays at its own speed, in a loop.

    Attributes:
        key_frames_within_s: If a stream's key frames come this often, only they are decoded.
    """

    def __init__(
        self,
        settings: CameraSettings,
        listener: Listener,
        hardware: HWAccel | None,
        hosts: AllowedHosts = ANY_HOST,
        delay_s: float = 0.0,
    ) -> None:
        self._hosts = hosts
        self._settings, self._listener, self._hardware = settings, listener, hardware
        self._sampler = Sampler(settings.fps, delay_s)
        self._stopped = threading.Event()
        self._started_s: float | None = None
        self._pts_s = self.key_frames_within_s = 0.0
        self._thread = threading.Thread(target=self._run, name=f"read-{settings.id}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Return at once. A read cannot be cancelled, so the thread ends when that does."""
        self._stopped.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        self._retry()
        # The listener holds this reader, and would otherwise wait for the garbage collector.
        del self._listener

    def _retry(self) -> None:
        failures, rng = 0, random.Random()
        while not self._stopped.is_set():
            connected_s = time.monotonic()
            try:
                self._play()
                continue
            except _StoppedError:
                return
            except HeadcountError as error:
                cause = str(error)
            except Exception as error:  # noqa: BLE001 - The camera must outlive any one fault.
                # Only the kind is logged, as the text may hold the URL.
                cause = f"cannot be read ({type(error).__name__})"
                _log.error("camera %s: %s", self._settings.id, cause)
            self._listener.on_failure(cause)
            failures = 1 if time.monotonic() - connected_s > 2 * _LAST_RETRY_S else failures + 1
            self._stopped.wait(retry_delay_s(failures, rng))

    def _play(self) -> None:
        url = self._settings.url
        if not is_url(url):
            fps = self._settings.fps or DEFAULT_FPS
            with open_recording(url, self._settings, fps, lambda _: None) as recording:
                self._deliver(self._paced(recording.frames, None))
            self._stopped.wait(1 / fps)
            return
        self._hosts.require(url)
        with open_url(url, self._settings, self._hardware) as container:
            track = VideoTrack(container, self._listener.on_damage)
            # Slice threads would only compete with other cameras and with inference.
            track.stream.codec_context.thread_count = 1
            # Segments and files come faster than they play.
            in_bursts = container.format.name == "hls" or track.duration_s is not None
            on_missed = self._listener.on_missed
            # Over UDP, a full buffer loses packets.
            may_rest = container.format.name == "rtsp" and self._settings.transport == "tcp"
            wait = self._stopped.wait if may_rest and not in_bursts else None
            skipping = PacketSkipper(
                self._sampler, on_missed, lambda: self.key_frames_within_s, wait
            )
            frames = stream_frames(track, self._on_packet, live=not in_bursts, skipping=skipping)
            frames = self._paced(frames, skipping) if in_bursts else frames
            on_damage = self._listener.on_damage
            self._deliver(
                polled_if_single(frames, track, self._settings, self._on_packet, on_damage)
            )
        raise HeadcountError("the stream ended")

    def _on_packet(self, is_video: bool) -> None:
        if self._stopped.is_set():
            raise _StoppedError
        if is_video:
            self._listener.on_video()

    def _paced(
        self, frames: Iterator[Decoded], skipping: PacketSkipper | None
    ) -> Iterator[Decoded]:
        """A network source that falls behind skips ahead. A local one plays on from there."""
        start_s, read_s = None, 0.0
        for decoded in frames:
            now_s = time.monotonic()
            late_s = math.inf if start_s is None else now_s - start_s - decoded.pts_s
            if not -_LAST_RETRY_S < late_s < math.inf:
                late_s = 0.0
            elif late_s > _MAX_CATCH_UP_S and skipping:
                # Waiting for a segment is the source's delay, and none of this machine's.
                late_s -= min(late_s, skipping.read_s - read_s)
            elif late_s > _MAX_CATCH_UP_S:
                for _ in range(round(late_s * (self._settings.fps or DEFAULT_FPS))):
                    self._listener.on_missed()
                late_s = 0.0
            start_s = now_s - late_s - decoded.pts_s
            if skipping:
                read_s, skipping.backlog.lag_s = skipping.read_s, max(late_s, 0)
            if self._stopped.wait(max(-late_s, 0)):
                raise _StoppedError
            self._listener.on_video()
            arrival_s = time.time() - max(late_s, 0)
            yield replace(decoded, source_frame=None, arrival_s=arrival_s, name=None)

    def _deliver(self, frames: Iterator[Decoded]) -> None:
        """Keep one connection's frames. Their `pts` goes on from the connections before."""
        offset_s = None
        for decoded in frames:
            if offset_s is None:
                self._started_s = self._started_s or time.monotonic()
                offset_s = max(time.monotonic() - self._started_s, self._pts_s) - decoded.pts_s
            self._pts_s = offset_s + decoded.pts_s
            if self._sampler.keep(self._pts_s):
                stored = on_host(decoded.stored)
                self._listener.on_frame(replace(decoded, stored=stored, pts_s=self._pts_s))
