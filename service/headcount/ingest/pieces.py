"""Joins the videos into which a recorder cut its recording."""

import re
import statistics
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import av

from headcount.ingest.decoding import ASSUMED_FPS, VideoTrack
from headcount.ingest.frames import Decoded
from headcount.ingest.opening import open_path
from headcount.ingest.recordings import Recording, Warn, ends_early, file_frames
from headcount.settings.recording import Timing
from headcount_models.errors import HeadcountError

# Files state their start in whole seconds, so a smaller difference says nothing.
_SLACK_S = 2.0
_TIME_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
)
# A clock that was never set reads 1904 or 1970.
_FIRST_YEAR = 2000


@dataclass(frozen=True)
class _Piece:
    """What a video says of itself. `start_s` is in seconds since the epoch."""

    path: Path
    start_s: float | None = None
    length_s: float | None = None


def joined(name: str, videos: Sequence[Path], timing: Timing, warn: Warn) -> Recording:
    """Give the videos as one recording, in the order given."""
    pieces = _with_starts([_described(path) for path in videos], timing.zone)
    starts_s = [piece.start_s for piece in pieces if piece.start_s]
    lengths_s = [piece.length_s for piece in pieces if piece.length_s]
    duration_s = sum(lengths_s) or None
    if len(starts_s) > 1:
        duration_s = max(sum(lengths_s), max(starts_s) - starts_s[0] + (pieces[-1].length_s or 0))
    # Without stated starts, only a guess at a lost piece's length keeps the later ones in place.
    usual_s = statistics.median(lengths_s) if lengths_s and len(starts_s) < 2 else 0.0
    frames = _Joiner(warn, timing.source_fps, usual_s).frames(pieces)
    lost = next((n for n, piece in enumerate(pieces) if piece.start_s or piece.length_s), 0)
    start_s = pieces[lost].start_s
    return Recording(name, duration_s, frames, start_s and start_s - lost * usual_s, videos)


def _described(path: Path) -> _Piece:
    with suppress(HeadcountError), open_path(path) as container:
        length_s, start_s = VideoTrack(container).duration_s, None
        if length_s and "matroska" in container.format.name:
            # What Matroska calls the duration is the last timestamp.
            length_s -= (container.start_time or 0) / av.time_base
        with suppress(ValueError):
            made = datetime.fromisoformat(container.metadata.get("creation_time", ""))
            if made.year >= _FIRST_YEAR:
                start_s = made.replace(tzinfo=made.tzinfo or UTC).timestamp()
        return _Piece(path, start_s, length_s)
    return _Piece(path)


def _with_starts(pieces: list[_Piece], zone: tzinfo) -> list[_Piece]:
    """Times in the names win, because a tag often tells when the file was exported."""
    named_s = [_time_in(piece.path.stem, zone) for piece in pieces]
    starts_s = named_s if all(named_s) else [piece.start_s for piece in pieces]
    # Tools that cut a video copy its start into every piece.
    return [
        replace(piece, start_s=None if start_s == before_s else start_s)
        for piece, start_s, before_s in zip(pieces, starts_s, [None, *starts_s], strict=False)
    ]


def _time_in(name: str, zone: tzinfo) -> float | None:
    with suppress(ValueError):
        if found := _TIME_IN_NAME.search(name):
            moment = datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups()))
            return moment.replace(tzinfo=zone).timestamp()
    return None


class _Joiner:
    """Keeps where the pieces so far end, in seconds and in frames, and how much they lack."""

    def __init__(self, warn: Warn, untimed_fps: float | None, usual_s: float) -> None:
        self._warn, self._untimed_fps, self._usual_s = warn, untimed_fps, usual_s
        self._end_s = self._missing_s = 0.0
        self._position = 0
        self._origin_s: float | None = None
        self._has_overlapped = False

    def frames(self, pieces: Sequence[_Piece]) -> Iterator[Decoded]:
        for piece in pieces:
            if piece.start_s:
                self._place(piece.path, piece.start_s)
            began_s = self._end_s
            try:
                is_whole = yield from self._read(piece.path)
            except HeadcountError as error:
                lost_s = piece.length_s or self._usual_s
                length = f", and taken to last {lost_s:.1f} s" if lost_s else ""
                self._warn(f"{piece.path}: {error}; skipped{length}")
                self._skip_to(began_s + lost_s)
            else:
                if not is_whole and piece.length_s:
                    self._skip_to(began_s + piece.length_s)
        if not self._position:
            raise HeadcountError("none of the videos can be read")

    def _place(self, path: Path, start_s: float) -> None:
        if self._origin_s is None:
            self._origin_s = start_s - self._end_s
        gap_s = start_s - self._origin_s - self._end_s
        if gap_s >= _SLACK_S:
            self._skip_to(self._end_s + gap_s)
        elif gap_s <= -_SLACK_S and not self._has_overlapped:
            self._has_overlapped = True
            self._warn(
                f"{path}: states a start {-gap_s:.0f} s before the end of the video before it; "
                "such videos are counted whole, one after the other"
            )

    def _skip_to(self, end_s: float) -> None:
        if end_s - self._end_s > 1 / ASSUMED_FPS:
            self._missing_s += end_s - self._end_s
            self._end_s = end_s

    def _read(self, path: Path) -> Generator[Decoded, None, bool]:
        """Yield a video's frames in their places, and tell whether it was whole."""
        began_s, first = self._end_s, self._position
        with open_path(path) as container:
            track = VideoTrack(container)
            frames = file_frames(track, lambda why: self._warn(f"{path}: {why}"), self._untimed_fps)
            for count, decoded in enumerate(frames):
                step_s = decoded.pts_s / count if count else 1 / (track.rate or ASSUMED_FPS)
                self._end_s, self._position = began_s + decoded.pts_s + step_s, first + count + 1
                yield replace(
                    decoded,
                    pts_s=began_s + decoded.pts_s,
                    source_frame=first + count,
                    name=path.name,
                    missing_s=self._missing_s,
                )
            return not track.damaged and not ends_early(track)
