"""Opens sources in FFmpeg, under allow-lists and time-outs, and words its failures.

FFmpeg's messages hold the whole URL, so none of them is passed on.
"""

import errno
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from headcount.ingest.packet_loss import listen_for_loss
from headcount.settings.addresses import split_url, with_credentials
from headcount.settings.camera import SourceSettings
from headcount_models.errors import HeadcountError

SILENCE_S = 5.0
_OPEN_TIMEOUT_S = 12.0
# A live playlist is silent for as long as a segment lasts.
_SEGMENT_TIMEOUT_S = 20.0

IMAGE_FORMATS = (
    "image2",
    "jpeg_pipe",
    "png_pipe",
    "bmp_pipe",
    "tiff_pipe",
    "webp_pipe",
    "ppm_pipe",
    "pgm_pipe",
)
# Left out are the formats that name other files (concat, SDP, DASH) and those that make a video
# of any text.
_VIDEO_FORMATS = (
    "mov,matroska,avi,flv,live_flv,mpegts,mpeg,mpegvideo,asf,ogg,mxf,dv,dhav,ivf,obu,gif,apng,"
    "h264,hevc,m4v,mjpeg,mpjpeg,yuv4mpegpipe,mp3,aac,wav,flac"
)
_FILE_FORMATS = ",".join([_VIDEO_FORMATS, *IMAGE_FORMATS])

NO_VIDEO = "no video track"
_NOT_VIDEO = "not a video or image in a known format, or a recording cut off before its index"
_TIMED_OUT = "timed out: the camera sends nothing"
_HTTP_CAUSES: dict[type[av.FFmpegError], str] = {
    av.error.HTTPUnauthorizedError: "unauthorized (401): wrong username or password",
    av.error.HTTPForbiddenError: "forbidden (403): this user may not read the stream",
    av.error.HTTPNotFoundError: "not found (404): wrong path, or nothing is published there",
    av.error.HTTPBadRequestError: "bad request (400): probably a wrong path",
    av.error.HTTPOtherClientError: "the camera refused the request (4xx)",
    av.error.HTTPServerError: "the camera reports an error of its own (5xx)",
}
_SYSTEM_CAUSES = {
    errno.ECONNREFUSED: "connection refused: wrong port, or the camera's server is off",
    errno.EPROTONOSUPPORT: "transport refused: set `transport` to the other of tcp and udp",
    errno.ETIMEDOUT: _TIMED_OUT,
    errno.EHOSTUNREACH: "host unreachable",
    errno.ENETUNREACH: "network unreachable",
    errno.ECONNRESET: "the camera closed the connection",
    errno.EPIPE: "the camera closed the connection",
    errno.EINVAL: "not a stream in an allowed format or protocol",
    errno.EIO: "cannot connect: unknown host, failed TLS handshake or refused stream",
}


def network_cause(error: av.FFmpegError, waited_s: float) -> str:
    """Word a failure that came after `waited_s` of silence."""
    known = _HTTP_CAUSES.get(type(error)) or _SYSTEM_CAUSES.get(error.errno or 0)
    # FFmpeg reports most time-outs as invalid data or as the end of the file.
    if waited_s >= SILENCE_S - 0.5 and not known:
        return _TIMED_OUT
    if isinstance(error, av.error.EOFError):
        return "the camera closed the connection"
    if isinstance(error, av.error.InvalidDataError):
        return "the reply is not a video stream: wrong scheme, port or path"
    return known or f"cannot be read ({error.strerror})"


@contextmanager
def open_url(
    url: str, settings: SourceSettings, hardware: HWAccel | None = None
) -> Iterator[InputContainer]:
    try:
        scheme = split_url(url).scheme
    except ValueError as error:
        raise HeadcountError(f"no such file, and as a URL it {error}") from None
    if scheme.startswith("rtsp"):
        listen_for_loss()
    started = time.monotonic()
    try:
        container = av.open(
            with_credentials(url, settings.username, settings.password),
            container_options=_network_options(scheme, settings),
            metadata_errors="ignore",
            hwaccel=hardware,
            # PyAV's read time-out takes the GIL several times for each RTP packet.
            timeout=(_OPEN_TIMEOUT_S, None if scheme.startswith("rtsp") else _SEGMENT_TIMEOUT_S),
        )
    except av.FFmpegError as error:
        raise HeadcountError(network_cause(error, time.monotonic() - started)) from None
    with container:
        yield container


def _network_options(scheme: str, settings: SourceSettings) -> dict[str, str]:
    silence_us = str(int(SILENCE_S * 1e6))
    # Frames that are read while probing come late and all at once, so probe briefly.
    options = {"rw_timeout": silence_us, "analyzeduration": "1000000", "fpsprobesize": "0"}
    if settings.tls_verify:
        options |= {"tls_verify": "1", "ca_file": ssl.get_default_verify_paths().cafile or ""}
    else:
        options |= {"tls_verify": "0"}
    if scheme.startswith("rtsp"):
        return options | {
            "protocol_whitelist": "rtsp,rtsps,rtp,srtp,udp,tcp,tls",
            "format_whitelist": "rtsp,mpegts",
            "rtsp_transport": settings.transport,
            "timeout": silence_us,
            # The SDP names the codec. If it omits the size, a probe would wait for a key frame.
            "probesize": "32",
            # Cameras and relays drop packets over TCP too. FFmpeg sees a gap only with a queue.
            "reorder_queue_size": "2" if settings.transport == "tcp" else "-1",
        }
    if scheme.startswith("rtmp"):
        # For RTMP, `timeout` would make FFmpeg listen as a server.
        protocols = "rtmp,rtmps,tcp,tls"
        return options | {"protocol_whitelist": protocols, "format_whitelist": "flv,live_flv"}
    return options | {
        "protocol_whitelist": "http,https,tcp,tls,crypto",
        "format_whitelist": f"hls,{_FILE_FORMATS}",
        "live_start_index": "-1",
    }


@contextmanager
def open_path(path: Path) -> Iterator[InputContainer]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise HeadcountError(error.strerror or "cannot be read") from error
    with file, open_file(file) as container:
        yield container


@contextmanager
def open_file(file: BinaryIO) -> Iterator[InputContainer]:
    """Open a recording or an image by its content. It may refer to no other file or address."""
    if not file.seekable():
        raise HeadcountError("is a pipe or a device; give a file or a URL")
    file.seek(0)
    if not file.read(1):
        raise HeadcountError("the file is empty")
    file.seek(0)
    options = {"protocol_whitelist": "none", "format_whitelist": _FILE_FORMATS}
    try:
        container = av.open(
            _Nameless(file), "r", container_options=options, metadata_errors="ignore"
        )
    except av.FFmpegError:
        raise HeadcountError(_NOT_VIDEO) from None
    with container:
        yield container


class _Nameless:
    """Hides a file's name, which FFmpeg would believe over its content."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):
            # A damaged index points before the start. FFmpeg expects a negative answer to that.
            return -1
