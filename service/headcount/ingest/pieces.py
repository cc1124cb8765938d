"""Joins the videos into which a recorder cut its recording."""

import math
import re
import statistics
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from itertools import groupby, pairwise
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
# The two readings of a repeated time lie at least twice this far apart.
_EVIDENCE_SLACK_S, _REPEATED_S = 900.0, 3600.0
_TIME_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
)
# A clock that was never set reads 1904 or 1970.
_FIRST_YEAR = 2000


@dataclass(frozen=True)
class _Piece:
    """What a video says of itself. `start_s` and `written_s` are in seconds since the epoch."""

    path: Path
    start_s: float | None = None
    length_s: float | None = None
    written_s: float = 0.0


def joined(name: str, videos: Sequence[Path], timing: Timing, warn: Warn) -> Recording:
    """Give the videos as one recording, in the order given but for a repeated hour."""
    pieces = _with_starts([_described(path) for path in videos], timing.zone, warn)
    starts_s = [piece.start_s for piece in pieces if piece.start_s]
    lengths_s = [piece.length_s for piece in pieces if piece.length_s]
    duration_s = sum(lengths_s) or None
    if len(starts_s) > 1:
        duration_s = max(sum(lengths_s), max(starts_s) - starts_s[0] + (pieces[-1].length_s or 0))
    # Without stated starts, only a guess at a lost piece's length keeps the later ones in place.
    usual_s = statistics.median(lengths_s) if lengths_s and len(starts_s) < 2 else 0.0
    frames = _Joiner(warn, timing.source_fps, usual_s).frames(pieces)
    lost = next((n for n, piece in enumerate(pieces) if piece.start_s or piece.length_s), 0)
    start_s = (first_s := pieces[lost].start_s) and first_s - lost * usual_s
    return Recording(name, duration_s, frames, start_s, videos, is_footage=True)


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
        return _Piece(path, start_s, length_s, path.stat().st_mtime)
    return _Piece(path)


def _with_starts(pieces: list[_Piece], zone: tzinfo, warn: Warn) -> list[_Piece]:
    """Times in the names win, because a tag often tells when the file was exported."""
    named = [times for piece in pieces if (times := _times_in(piece.path.stem, zone))]
    if len(named) == len(pieces):
        starts_s = _by_evidence(pieces, named) or _by_lengths(pieces, named, warn)
        dated = (replace(piece, start_s=s) for piece, s in zip(pieces, starts_s, strict=True))
        # Names sort the two passes through a repeated hour into each other.
        pieces = []
        for repeated, group in groupby(zip(dated, named, strict=True), lambda p: len(p[1]) > 1):
            run = [piece for piece, _ in group]
            pieces += sorted(run, key=lambda piece: piece.start_s or 0) if repeated else run
    # Tools that cut a video copy its start into every piece.
    return pieces[:1] + [
        replace(piece, start_s=None) if piece.start_s == before.start_s else piece
        for before, piece in pairwise(pieces)
    ]


def _times_in(name: str, zone: tzinfo) -> list[float]:
    """Give the time in a name, or both if it lies in the hour that the clocks repeat."""
    with suppress(ValueError):
        if found := _TIME_IN_NAME.search(name):
            moment = datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups()))
            first, second = (moment.replace(tzinfo=zone, fold=n).timestamp() for n in (0, 1))
            return [first, second] if second > first else [first]
    return []


def _by_evidence(pieces: list[_Piece], named: list[list[float]]) -> list[float] | None:
    """Choose starts by the tags, or else by when the files were written, if all of them agree."""
    tagged_s = [piece.start_s or 0 for piece in pieces]
    written_s = [piece.written_s - (piece.length_s or 0) for piece in pieces]
    for evidence_s in (tagged_s, written_s):
        fitting = [
            [time_s for time_s in times if abs(time_s - near_s) < _EVIDENCE_SLACK_S]
            for times, near_s in zip(named, evidence_s, strict=True)
        ]
        if all(fit or not piece.length_s for fit, piece in zip(fitting, pieces, strict=True)):
            return [(fit or times)[0] for fit, times in zip(fitting, named, strict=True)]
    return None


def _by_lengths(pieces: list[_Piece], named: list[list[float]], warn: Warn) -> list[float]:
    """Put a piece in the second pass through a repeated hour if the first has no room for it."""
    starts_s: list[float] = []
    last_s = end_s = -math.inf
    for piece, times in zip(pieces, named, strict=True):
        if len(times) > 1 and times[0] <= max(end_s - _SLACK_S, last_s):
            # Names with a serial number come in their true order, so the first pass is over.
            end_s = times[0] + _REPEATED_S if times[0] < last_s else end_s
            starts_s.append(times[1])
        else:
            last_s, end_s = times[0], times[0] + (piece.length_s or 0)
            starts_s.append(times[0])
    if twice := [piece.path for piece, times in zip(pieces, named, strict=True) if len(times) > 1]:
        warn(
            f"{twice[0]}: the clocks went back, and neither tags nor file dates tell which time "
            "its name means; such videos are placed by their order and lengths"
        )
    return starts_s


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
