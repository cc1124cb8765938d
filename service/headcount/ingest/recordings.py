"""Sources that are read once, start to end, with no frame lost: files, folders and URLs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import av

from headcount.ingest import ffmpeg_log
from headcount.ingest.decoding import ASSUMED_FPS, VideoTrack
from headcount.ingest.frames import Decoded, TooLargeError, check_pixels
from headcount.ingest.opening import open_path, open_url
from headcount.ingest.streams import stream_frames
from headcount.settings.addresses import displayed, is_url
from headcount.settings.camera import SourceSettings
from headcount_models.data.labels import IMAGE_SUFFIXES, is_image, number_order
from headcount_models.errors import HeadcountError

Warn = Callable[[str], None]

OUT_OF_MEMORY = "decoding it needs more memory than is allowed"
_RATE_HINT = "give the true one to `headcount analyze --source-fps`"
_SHORTFALL_S = 0.5
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


@dataclass(frozen=True)
class Recording:
    """A source's frames, with what it says of itself.

    Attributes:
        start_s: In seconds since the epoch.
        files: Given if there are several.
        is_footage: Whether it is a camera's film, in which a fault of the picture makes a gap.
            Loose images and arrays each get their result, whatever they show.
    """

    name: str
    duration_s: float | None
    frames: Iterator[Decoded]
    start_s: float | None = None
    files: Sequence[Path] = ()
    is_footage: bool = False


@contextmanager
def open_recording(
    source: str,
    settings: SourceSettings,
    folder_fps: float,
    warn: Warn,
    untimed_fps: float | None = None,
) -> Iterator[Recording]:
    """Open a URL, file or folder. Errors and warnings about a path start with the path."""
    if is_url(source):
        with open_url(source, settings) as container:
            track = VideoTrack(container)
            live = track.duration_s is None and not track.is_image
            frames = stream_frames(track) if live else file_frames(track, warn, untimed_fps)
            yield Recording(displayed(source), track.duration_s, frames, is_footage=True)
        return
    path = Path(source)
    with _naming(path):
        if path.is_dir():
            images = _images_in(path)
            frames = image_frames(images, folder_fps, warn)
            name, length_s = path.resolve().name, len(images) / folder_fps
            yield Recording(name, length_s, frames, is_footage=bool(untimed_fps))
            return
        with open_path(path) as container:
            track = VideoTrack(container)
            frames = file_frames(track, lambda message: warn(f"{path}: {message}"), untimed_fps)
            yield Recording(path.name, track.duration_s, frames, is_footage=True)


def file_frames(
    track: VideoTrack, warn: Warn, untimed_fps: float | None = None
) -> Iterator[Decoded]:
    """Yield the readable pictures of a file, and warn once if some were not.

    `untimed_fps` is the rate of a file that has no timestamps and states none.
    """
    count, broken_off, fps = 0, False, untimed_fps or ASSUMED_FPS
    try:
        for decoded in track.frames(live=False, keep_patched=True, untimed_fps=fps):
            count += 1
            if count == 2 and track.is_untimed and not untimed_fps:
                warn(f"the video states no rate, so {fps:g} FPS is assumed; {_RATE_HINT}")
            yield decoded
    except av.FFmpegError:
        broken_off = True
    if not count:
        check_pixels(*ffmpeg_log.take_refused_size())
        if track.out_of_memory:
            raise TooLargeError(OUT_OF_MEMORY)
        raise HeadcountError("not a video or image, or so damaged that no frame can be read")
    if broken_off or ends_early(track):
        warn(f"the recording is cut short; read {count} frames")
    elif track.damaged:
        warn(f"the recording is damaged or cut short; read {count} frames")


def ends_early(track: VideoTrack) -> bool:
    if track.container.format.name == "mpegts":
        size = track.container.size or 0
        return size > 0 and all(size % packet for packet in _TRANSPORT_PACKET_BYTES)
    return (track.duration_s or 0) - track.read_until_s > _SHORTFALL_S and track.read_until_s > 0


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except HeadcountError as error:
        raise type(error)(f"{path}: {error}") from None


def visible_files(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise HeadcountError(error.strerror or "cannot be read") from error


def _images_in(folder: Path) -> list[Path]:
    images = [path for path in visible_files(folder) if is_image(path.name)]
    if not images:
        raise HeadcountError(f"the folder holds no images ({' '.join(IMAGE_SUFFIXES)})")
    return sorted(images, key=number_order)


def read_image(path: Path) -> Decoded:
    with _naming(path), open_path(path) as container:
        return next(file_frames(VideoTrack(container), lambda _: None))


def image_frames(images: list[Path], fps: float, warn: Warn) -> Iterator[Decoded]:
    readable = False
    for position, path in enumerate(images):
        try:
            decoded = read_image(path)
        except HeadcountError as error:
            warn(f"{error}; skipped")
            continue
        readable = True
        yield replace(decoded, pts_s=position / fps, source_frame=position, name=path.name)
    if not readable:
        raise HeadcountError("none of the images can be read")
