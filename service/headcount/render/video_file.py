"""Writes annotated frames as an H.264 video."""

from fractions import Fraction
from pathlib import Path

import av

from headcount.ingest.frames import Picture
from headcount_models.cores import usable_cores
from headcount_models.errors import HeadcountError

_SUFFIXES = (".mp4", ".mkv", ".mov")
_TIME_BASE = Fraction(1, 1000)


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise HeadcountError(f"{path}: --video must end in {', '.join(_SUFFIXES)}")


class VideoFile:
    """Frames keep their own times. All are scaled to the size of the first."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        # FFmpeg opens the file only at its first packet, long after a bad path could be named.
        path.write_bytes(b"")
        self._container = av.open(path.resolve(), "w")
        rate = Fraction(fps).limit_denominator(1000) or 25
        self._stream = self._container.add_stream("libx264", rate, options={"preset": "veryfast"})
        self._stream.width, self._stream.height = (side + side % 2 for side in size)
        self._stream.pix_fmt = "yuv420p"
        self._stream.codec_context.time_base = _TIME_BASE
        self._stream.codec_context.thread_count = usable_cores()
        self._pts = -1

    def write(self, picture: Picture, pts_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        self._pts = max(round(pts_s / _TIME_BASE), self._pts + 1)
        frame.pts, frame.time_base = self._pts, _TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))
