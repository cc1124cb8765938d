"""Opens sources in FFmpeg, under allow-lists and time-outs."""

import errno
import ssl
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from headcount.ingest import ffmpeg_log
from headcount.ingest.causes import SILENCE_S, network_cause
from headcount.ingest.certificates import handshake_error, tls_cause
from headcount.ingest.downloads import PACKET_TIMEOUT_S, Download, Downloads, await_packet
from headcount.ingest.frames import DECODER_OPTIONS
from headcount.ingest.proxy import keep_ffmpeg_direct, proxy_for, through
from headcount.ingest.rtsp_digest import digest_cause
from headcount.ingest.web import WebClient
from headcount.settings.addresses import split_url, with_credentials
from headcount.settings.camera import SourceSettings
from headcount_models.errors import HeadcountError

_OPEN_TIMEOUT_S = 12.0
_REFUSALS = av.error.HTTPBadRequestError, av.error.HTTPOtherClientError, av.error.HTTPServerError
# Frames that are read while probing come late and all at once, so probe briefly.
_BRIEF_PROBE = {"analyzeduration": "1000000", "fpsprobesize": "0"}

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

_NOT_VIDEO = "not a video or image in a known format, or a recording cut off before its index"


def open_url(
    url: str, settings: SourceSettings, hardware: HWAccel | None = None
) -> AbstractContextManager[InputContainer]:
    try:
        scheme = split_url(url).scheme
    except ValueError as error:
        raise HeadcountError(f"no such file, and as a URL it {error}") from None
    return (_open_web if scheme.startswith("http") else _open_stream)(url, settings, hardware)


@contextmanager
def _open_web(
    url: str, settings: SourceSettings, hardware: HWAccel | None
) -> Iterator[InputContainer]:
    options = _BRIEF_PROBE | {
        "protocol_whitelist": "none",
        "format_whitelist": f"hls,{_FILE_FORMATS}",
        "live_start_index": "-1",
        # These would take our files for FFmpeg's own connections.
        "http_persistent": "0",
        "http_multiple": "0",
    }
    with closing(WebClient(url, settings)) as client:
        downloads = Downloads(client)
        download = Download(downloads, with_credentials(url, "", ""))
        is_playlist, started_s = download.starts_with(b"#EXTM3U"), time.monotonic()
        await_packet()
        # The types of PyAV ask more of a file than it needs.
        file: Any = download if is_playlist else _Nameless(download)
        try:
            try:
                container = av.open(
                    file,
                    "r",
                    format="hls" if is_playlist else None,
                    container_options=options,
                    metadata_errors="ignore",
                    hwaccel=hardware,
                    timeout=(_OPEN_TIMEOUT_S, PACKET_TIMEOUT_S),
                    io_open=downloads.open_named,
                )
            except av.FFmpegError as error:
                raise HeadcountError(network_cause(error, time.monotonic() - started_s)) from None
            with container:
                yield container
        except HeadcountError as error:
            raise downloads.failure or error from None


@contextmanager
def _open_stream(
    url: str, settings: SourceSettings, hardware: HWAccel | None
) -> Iterator[InputContainer]:
    parts = split_url(url)
    is_rtsp, proxy = parts.scheme.startswith("rtsp"), None
    if is_rtsp:
        ffmpeg_log.listen()
    if parts.scheme in ("rtsps", "rtmps") and not (proxy := proxy_for(parts.hostname or "")):
        keep_ffmpeg_direct(parts.hostname or "")
    connect = partial(
        av.open,
        with_credentials(url, settings.username, settings.password),
        "r",
        metadata_errors="ignore",
        hwaccel=hardware,
        # PyAV's read time-out takes the GIL several times for each RTP packet.
        timeout=(_OPEN_TIMEOUT_S, None if is_rtsp else PACKET_TIMEOUT_S),
    )
    options, started_s = _stream_options(settings, is_rtsp=is_rtsp), time.monotonic()
    try:
        try:
            # FFmpeg does not say which RTSP track lost packets, so only video is asked for.
            container = connect(container_options=options | {"allowed_media_types": "video"})
        except _REFUSALS:
            # A stream with no video is refused then, and only its tracks tell the cause.
            container = connect(container_options=options)
    except av.FFmpegError as error:
        cause = network_cause(error, time.monotonic() - started_s)
        if is_rtsp and not proxy and isinstance(error, av.error.HTTPUnauthorizedError):
            cause = digest_cause(url, tls_verify=settings.tls_verify) or cause
        elif settings.tls_verify and error.errno == errno.EIO and (fault := handshake_error(url)):
            cause = tls_cause(fault, verify=True)
        raise HeadcountError(through(proxy, cause)) from None
    with container:
        yield container


def _stream_options(settings: SourceSettings, *, is_rtsp: bool) -> dict[str, str]:
    silence_us = str(int(SILENCE_S * 1e6))
    options = _BRIEF_PROBE | {"rw_timeout": silence_us, "tls_verify": str(int(settings.tls_verify))}
    if settings.tls_verify:
        options["ca_file"] = ssl.get_default_verify_paths().cafile or ""
    if not is_rtsp:
        # For RTMP, `timeout` would make FFmpeg listen as a server.
        protocols = "rtmp,rtmps,tcp,tls,httpproxy"
        return options | {"protocol_whitelist": protocols, "format_whitelist": "flv,live_flv"}
    return options | {
        "protocol_whitelist": "rtsp,rtsps,rtp,srtp,udp,tcp,tls,httpproxy",
        "format_whitelist": "rtsp,mpegts",
        "rtsp_transport": settings.transport,
        "timeout": silence_us,
        # The SDP names the codec. If it omits the size, a probe would wait for a key frame.
        "probesize": "32",
        # Cameras and relays drop packets over TCP too. FFmpeg sees a gap only with a queue.
        "reorder_queue_size": "2" if settings.transport == "tcp" else "-1",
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
            _Nameless(file),
            "r",
            options=DECODER_OPTIONS,
            container_options=options,
            metadata_errors="ignore",
        )
    except av.FFmpegError:
        raise HeadcountError(_NOT_VIDEO) from None
    with container:
        yield container


class _Nameless:
    """Hides a file's name, which FFmpeg would believe over its content."""

    def __init__(self, file: BinaryIO | Download) -> None:
        self.read, self.tell, self.seekable, self._file = file.read, file.tell, file.seekable, file

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):
            # A damaged index points before the start. FFmpeg expects a negative answer to that.
            return -1
