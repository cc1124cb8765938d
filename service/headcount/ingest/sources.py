"""Works out what kind of recording `analyze` was given, and opens it."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISDIR
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headcount.ingest.arrays import array_frames
from headcount.ingest.pieces import joined
from headcount.ingest.recordings import Recording, Warn, image_frames, open_recording, visible_files
from headcount.settings.addresses import is_url
from headcount.settings.camera import DEFAULT_FPS, SourceSettings
from headcount.settings.recording import Timing
from headcount_models.data.labels import is_image, number_order
from headcount_models.data.reading import reading
from headcount_models.errors import HeadcountError

Location = str | os.PathLike[str]
Source = Location | Iterable[Location] | Iterable[NDArray[np.uint8]]

_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".asf", ".wmv", ".ogv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ps", ".mxf", ".dav", ".mjpeg", ".mjpg"),
    *(".264", ".h264", ".265", ".h265", ".hevc"),
)
_EMPTY = "the source is empty; give a file, a folder or a URL"


@dataclass(frozen=True)
class SourceOpener:
    """With `prefers_images`, a folder's images are read however many videos lie beside them."""

    settings: SourceSettings
    timing: Timing
    warn: Warn
    prefers_images: bool = False

    @contextmanager
    def open(self, source: Source) -> Iterator[Recording]:
        """If the start is given or stated, each frame has its time."""
        with self._open(source) as recording:
            start_s = self.timing.start_s or recording.start_s
            if start_s is None:
                yield recording
            else:
                frames = (
                    replace(decoded, arrival_s=round(start_s + decoded.pts_s, 3))
                    for decoded in recording.frames
                )
                yield replace(recording, frames=frames, start_s=start_s)

    def _open(self, source: Source) -> AbstractContextManager[Recording]:
        items = _items_of(source)
        head = list(itertools.islice(items, 1))
        if not head:
            raise HeadcountError(_EMPTY)
        if not isinstance(head[0], str | os.PathLike):
            frames = array_frames(itertools.chain(head, items), self._fps)
            return nullcontext(Recording("arrays", None, frames))
        locations = [_text_of(each) for each in (*head, *items)]
        if len(locations) > 1:
            return nullcontext(self._several(locations))
        (location,) = locations
        if not is_url(location) and (videos := self._videos_in(Path(location))):
            return nullcontext(
                joined(Path(location).resolve().name, videos, self.timing, self.warn)
            )
        return open_recording(location, self.settings, self._fps, self.warn, self.timing.source_fps)

    @property
    def _fps(self) -> float:
        return self.timing.source_fps or self.settings.fps or DEFAULT_FPS

    def _several(self, locations: Sequence[str]) -> Recording:
        if any(map(is_url, locations)):
            raise HeadcountError("of several sources, each must be a file or folder that exists")
        files: list[Path] = []
        for path in map(Path, locations):
            with reading(path):
                found = self._videos_in(path) if S_ISDIR(path.stat().st_mode) else [path]
            if not found:
                raise HeadcountError(f"{path}: of several sources, a folder must be one of videos")
            files += found
        files = _in_order(files)
        name = Path(os.path.commonpath([path.resolve().parent for path in files])).name
        if all(is_image(path.name) for path in files):
            frames = image_frames(files, self._fps, self.warn)
            is_footage = bool(self.timing.source_fps)
            return Recording(name, len(files) / self._fps, frames, None, files, is_footage)
        videos = [path for path in files if not is_image(path.name)]
        if len(videos) < len(files):
            self.warn("the images among the videos are left out")
        return joined(name, videos, self.timing, self.warn)

    def _videos_in(self, folder: Path) -> list[Path]:
        """Give none unless it is a folder of videos. A recorder may put a thumbnail beside each."""
        try:
            files = visible_files(folder)
        except HeadcountError:
            return []
        videos = [path for path in files if path.suffix.lower() in _VIDEO_SUFFIXES]
        images = sum(is_image(path.name) for path in files)
        if videos and images:
            of_images = self.prefers_images or len(videos) < max(images, 2)
            read, left = ("images", "videos") if of_images else ("videos", "images")
            self.warn(f"{folder}: its {read} are read; for its {left}, give their names instead")
            if of_images:
                return []
        return _in_order(videos)


def _items_of(source: object) -> Iterator[Any]:
    if isinstance(source, str | bytes | os.PathLike):
        return iter([os.fsdecode(source)])
    if isinstance(source, np.ndarray) and source.ndim != 4 and source.dtype.kind not in "OU":
        raise HeadcountError(
            f"source: an array of pictures must have the shape (frames, height, width, 3), and "
            f"this has {source.shape}; put a single picture in a list"
        )
    if not isinstance(source, Iterable):
        kind = type(source).__name__
        raise HeadcountError(f"source: must be a path, a URL, paths or RGB arrays, and is {kind}")
    return iter(source)


def _text_of(location: object) -> str:
    if not isinstance(location, str | os.PathLike):
        raise HeadcountError(f"source: there is a {type(location).__name__} among its paths")
    if not (text := os.fspath(location)):
        raise HeadcountError(_EMPTY)
    return str(text)


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Sort by folder and then by name, with 2 before 10, and take each file once."""
    distinct = {path.absolute(): path for path in paths}
    ordered = sorted(distinct, key=lambda path: [number_order(Path(part)) for part in path.parts])
    return [distinct[path] for path in ordered]
